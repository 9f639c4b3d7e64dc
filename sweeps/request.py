"""A request: presets with the user's values laid over them, checked and in canonical form."""

import dataclasses
import difflib
import itertools
import json
import math
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from banditsweep.engine.errors import SweepError
from banditsweep.engine.jit.fingerprint import digest
from banditsweep.grammar import Axis, read_text
from banditsweep.keys import CELL_LIMIT, GROUPS, KEYS, numbers_in
from banditsweep.plugins import Plugins, parameters, spec_of, takes_list
from banditsweep.presets import options, preset

_PRESET_ONLY = ("kind", "parts", "trials_with_tolerance")


@dataclass
class Grid:
    preset: str
    kind: str
    axes: dict[str, list[Any]]
    budget: dict[str, Any]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))


@dataclass
class Request:
    typed: dict[str, Any]
    """What the user gave: an axis for `experiment` and each model key, and a value for each budget key."""
    grids: list[Grid]
    settings: dict[str, Any]
    plugins: Plugins

    @property
    def default_folder(self) -> str:
        """Follows from the grid and the seed, in whatever order, and not from the budget."""
        axes = [
            [grid.kind, {name: sorted(map(_json, axis)) for name, axis in grid.axes.items()}]
            for grid in self.grids
        ]
        name = self.typed["experiment"][0] if len(self.typed["experiment"]) == 1 else "sweep"
        return os.path.join("runs", f"{name}-{digest(_json(sorted(map(_json, axes))))[:8]}")

    @property
    def command(self) -> str:
        def spelt(name: str, value: Any) -> str:
            is_axis = name not in KEYS or KEYS[name].role == "model"
            return shlex.quote(f"{name}={','.join(map(_in_grammar, value if is_axis else [value]))}")

        return " ".join(["banditsweep run", *itertools.starmap(spelt, self.typed.items())])

    def stored(self) -> dict[str, Any]:
        grids = [dataclasses.asdict(grid) for grid in self.grids]
        return {
            "command": self.command,
            "typed": self.typed,
            "grids": grids,
            "code_folders": self.plugins.folders,
        }


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _in_grammar(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{_in_grammar(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_in_grammar, value)) + "]"
    if isinstance(value, str) and not re.fullmatch(r"[\w.]+", value, re.ASCII):
        return "'" + value.replace("'", "\\'") + "'"
    return str(value).lower() if isinstance(value, bool) else str(value)


def make_request(given: Mapping[str, Any]) -> Request:
    """Check every key and value, and lay them over the presets that `experiment` names."""
    given = {name: value for name, value in given.items() if value is not None}
    plugins = Plugins(list(dict.fromkeys([given.pop("_beside_", os.getcwd()), os.getcwd()])))
    names = _unique(map(_preset_name, _axis("experiment", given.pop("experiment", "figure1"))))
    settings = take_role(given, "setting")
    budget, axes = take_role(given, "budget"), _model_axes(given, plugins)
    grids = []
    for name in (part for whole in names for part in preset(whole).get("parts", [whole])):
        defaults = {key: value for key, value in preset(name).items() if key not in _PRESET_ONLY}
        default_budget = take_role(defaults, "budget")
        if "rtol" in budget or "atol" in budget:
            default_budget["trials"] = preset(name)["trials_with_tolerance"]
        grids.append(
            Grid(name, preset(name)["kind"], _model_axes(defaults, plugins) | axes, default_budget | budget)
        )
    if (size := sum(grid.size for grid in grids)) > CELL_LIMIT:
        raise SweepError(
            f"the grid has {size:,} cells; the limit is {CELL_LIMIT:,}. Split it into several sweeps"
        )
    return Request({"experiment": names} | axes | budget, grids, settings, plugins)


def restore_request(stored: list[dict[str, Any]], changes: Mapping[str, Any]) -> list[Request]:
    """The requests of a folder, with another budget or backend."""
    changes = {name: value for name, value in changes.items() if value is not None}
    settings, budget = take_role(changes, "setting"), take_role(changes, "budget")
    if fixed := [*changes, *(name for name in settings if name == "out")]:
        allowed = ", ".join(name for name, key in KEYS.items() if key.role != "model" and name != "out")
        raise SweepError(
            f"resume cannot change {fixed[0]}, only {allowed}. For another grid, use run with out="
        )
    return [
        Request(
            request["typed"] | budget,
            [Grid(**grid | {"budget": grid["budget"] | budget}) for grid in request["grids"]],
            settings,
            Plugins(list(dict.fromkeys([*request["code_folders"], os.getcwd()]))),
        )
        for request in stored
    ]


def take_role(given: dict[str, Any], role: str) -> dict[str, Any]:
    """Remove the keys of one role from `given`, and return them checked."""
    taken = {}
    for name in [name for name in given if name in KEYS and KEYS[name].role == role]:
        if isinstance(value := given.pop(name), list | tuple):
            raise SweepError(
                f"{name} cannot be swept: it must be {KEYS[name].allowed}, written without commas"
            )
        taken[name] = KEYS[name].check(name, value)
    return taken


def _preset_name(name: Any) -> str:
    if not isinstance(name, str) or name not in options("experiment"):
        raise SweepError(
            f"experiment={name} is not allowed: experiment must be one of {', '.join(options('experiment'))}"
        )
    return name


def _unique(values: Iterable[Any]) -> list[Any]:
    return list(
        {value if isinstance(value, int | float) else _json(value): value for value in values}.values()
    )


def _is_sequence(value: Any) -> bool:
    return (
        hasattr(value, "__iter__")
        and not isinstance(value, str | Mapping | type)
        and getattr(value, "ndim", 1) > 0
    )


def _axis(name: str, value: Any, is_list: bool = False) -> list[Any]:
    """The values to sweep. Where one value is a list, only a list of lists is an axis."""
    value = read_text(name, value) if isinstance(value, str) else value
    if not _is_sequence(value):
        return [value]
    values = list(itertools.islice(value, CELL_LIMIT + 1))
    if not values:
        raise SweepError(f"{name} has no values: its range or list is empty (a range excludes its stop)")
    return values if isinstance(value, Axis) or not is_list or all(map(_is_sequence, values)) else [values]


def _model_axes(given: dict[str, Any], plugins: Plugins) -> dict[str, list[Any]]:
    given, axes = dict(given), {}
    for group in GROUPS:
        if f"{group}._target_" in given:
            given[group] = given.pop(f"{group}._target_")
        if group in given:
            choices = _axis(group, given.pop(group))
            axes[group] = _unique(spec for choice in choices for spec in _choices(group, choice, plugins))
    for name, value in given.items():
        group, _, parameter = name.rpartition(".")
        if parameter in KEYS and group in ("", KEYS[parameter].group):
            key = KEYS[parameter]
            values = (key.check(parameter, item) for item in _axis(parameter, value, key.is_list))
            nested = parameter in ("arms", "types")
            axes[parameter] = _unique(
                [_with_families(part, plugins) for part in v] if nested else v for v in values
            )
        else:
            group, kind = _owner(name, axes, plugins)
            axes[f"{group}.{parameter}"] = _parameter_axis(group, kind, parameter, value)
    return axes


def _owner(name: str, axes: dict[str, list[Any]], plugins: Plugins) -> tuple[str, type]:
    """The group and class that a key such as `policy.width`, or just `width`, is a parameter of."""
    wanted, _, parameter = name.rpartition(".")
    known = [*KEYS, *GROUPS, "experiment"]
    for group in (group for group in GROUPS if group in axes):
        for kind in (plugins.kind(group, spec_of(choice)["_target_"]) for choice in axes[group]):
            own = parameters(kind) if isinstance(kind, type) else {}
            if parameter in own and wanted in ("", group):
                return group, kind
            known += [f"{group}.{field}" for field in own if field not in KEYS]
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}? " if close else ""
    raise SweepError(f"unknown key {name}; {hint}the keys are {', '.join(sorted(set(known)))}")


def _parameter_axis(group: str, kind: type, name: str, value: Any) -> list[Any]:
    if name not in parameters(kind):
        known = ", ".join(parameters(kind)) or "none; a parameter needs an annotation, as in 'c: float = 1.0'"
        raise SweepError(f"{kind.__name__} has no parameter {name}; it has {known}")
    values = _axis(f"{group}.{name}", value, takes_list(kind, name))
    if name in KEYS and KEYS[name].group == group:
        return _unique(KEYS[name].check(name, item) for item in values)
    try:
        flags = {"true": 1, "false": 0}
        return _unique(numbers_in(flags.get(str(item).lower(), item)) for item in values)
    except ValueError:
        raise SweepError(f"{group}.{name}={value} is not allowed: it must be finite numbers") from None


def _choices(group: str, choice: Any, plugins: Plugins) -> list[Any]:
    """A component's name, or a mapping for each combination of the parameters that come with it."""
    spec = spec_of(choice)
    if "_target_" not in spec:
        raise SweepError(f"{group} needs a name or a _target_, as in {{_target_: my_file.MyClass, c: 2}}")
    name = plugins.name(group, spec.pop("_target_"))
    label = {"label": str(spec.pop("label"))} if "label" in spec else {}
    kind = plugins.kind(group, name)
    if spec and not isinstance(kind, type):
        raise SweepError(f"{group}={name} takes its parameters as keys of their own")
    axes = {
        field: _parameter_axis(group, kind, field, value)
        for field, value in spec.items()
        if not _is_empty(value)
    }
    if math.prod(map(len, axes.values())) > CELL_LIMIT:
        raise SweepError(f"{name} has over {CELL_LIMIT:,} combinations of parameters")
    combinations = [
        dict(zip(axes, values, strict=True)) | label for values in itertools.product(*axes.values())
    ]
    return [{"_target_": name} | values if values else name for values in combinations]


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple) and not value


def _with_families(part: Any, plugins: Plugins) -> Any:
    """An arm or a type, with each family that it names checked, and a list of families spelt out."""
    if not isinstance(part, dict):
        return part
    part = dict(part)
    if _is_sequence(part.get("family")):
        part["distributions"] = [{"family": family} for family in part.pop("family")]
    if "distributions" in part:
        part["distributions"] = [_with_families(own, plugins) for own in part["distributions"]]
    if "_target_" in part:
        part["family"] = part.pop("_target_")
    if "family" in part:
        spec = numbers_in(spec_of(part.pop("family")))
        part = {name: value for name, value in spec.items() if name != "_target_" and value != []} | part
        part["family"] = plugins.name("family", spec.get("_target_"))
    return {name: KEYS[name].check(name, value) if name in KEYS else value for name, value in part.items()}
