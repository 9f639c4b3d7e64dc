"""The presets and config groups in `conf`, composed by Hydra."""

from functools import cache
from importlib.resources import files
from typing import Any


@cache
def options(group: str) -> dict[str, str]:
    """A config group's names, each with the comment that opens its file."""
    folder = files("banditsweep.conf").joinpath(group)
    found = (
        sorted(folder.iterdir(), key=lambda file: file.name)
        if group.isidentifier() and folder.is_dir()
        else []
    )
    texts = {
        file.name.removesuffix(".yaml"): file.read_text("utf-8")
        for file in found
        if file.name.endswith(".yaml")
    }
    return {name: text.splitlines()[0].lstrip("# ") for name, text in texts.items()}


def _loader() -> Any:
    """Hydra's `initialize` is global, and so fails in threads and inside a user's own Hydra app."""
    from hydra._internal.config_loader_impl import ConfigLoaderImpl
    from hydra._internal.utils import create_config_search_path

    return ConfigLoaderImpl(create_config_search_path("pkg://banditsweep.conf"))


@cache
def preset(name: str) -> dict[str, Any]:
    from hydra.types import RunMode
    from omegaconf import OmegaConf

    config = _loader().load_configuration(
        "config", [f"experiment@_global_={name}"], RunMode.RUN, from_shell=False
    )
    composed: Any = OmegaConf.to_container(config)
    return {key: value for key, value in composed.items() if key != "hydra"}


@cache
def group_option(group: str, name: str) -> dict[str, Any]:
    return dict(_loader().repository.load_config(f"{group}/{name}").config)
