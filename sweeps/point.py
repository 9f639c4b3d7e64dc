"""One point of a grid, as an experiment reads it. What the experiment reads becomes the cell's name."""

import dataclasses
from typing import Any

from banditsweep.engine.errors import SweepError, Undefined
from banditsweep.engine.families.base import Family
from banditsweep.engine.worker import explain
from banditsweep.keys import KEYS, numbers_in
from banditsweep.plugins import Plugins, parameters

Instances = dict[tuple[Any, ...], Any]
"""Components already built for other points, which share them and what they have cached."""

_INSTANCE_LIMIT = 4096


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


class Point:
    def __init__(self, values: dict[str, Any], plugins: Plugins, instances: Instances) -> None:
        self._values, self._plugins, self._instances = values, plugins, instances
        self.read: dict[str, Any] = {}
        self.labels: dict[str, str] = {}

    def get(self, name: str, default: Any = None) -> Any:
        value = self._values.get(name, default)
        if value is not None:
            self.read[name] = int(value) if isinstance(value, float) and value.is_integer() else value
        return value

    def peek(self, name: str) -> Any:
        return self._values.get(name)

    def put(self, name: str, value: Any) -> None:
        self.read[name] = value

    def component(self, group: str, default: str | None = None) -> Any:
        name, own = self._choice(group, default)
        kind = self._plugins.kind(group, name)
        return self._build(group, name, kind, {}, own) if isinstance(kind, type) else kind

    def family(self, given: dict[str, Any]) -> Family:
        given = dict(given)
        name, own = (given.pop("family"), {}) if "family" in given else self._choice("family")
        kind = self._plugins.kind("family", name)
        if "mean" in given and "mean" not in parameters(kind):
            if len(given) == 1 and hasattr(kind, "with_mean"):
                self._note_code(name)
                return kind.with_mean(given["mean"])  # type: ignore[no-any-return]
            needed = ", ".join(parameters(kind))
            raise Undefined(f"a {name} arm is not set by its mean; list arms or types with its {needed}")
        if unknown := given.keys() - parameters(kind).keys():
            raise Undefined(f"a {name} arm has no {min(unknown)}; it takes {', '.join(parameters(kind))}")
        return self._build("family", name, kind, given, own)  # type: ignore[no-any-return]

    def _choice(self, group: str, default: str | None = None) -> tuple[str, dict[str, Any]]:
        choice: Any = self._values.get(group, default)
        name, own = (choice["_target_"], choice) if isinstance(choice, dict) else (choice, {})
        self.read[group] = name
        if "label" in own:
            self.labels[group] = own["label"]
        return name, own

    def _note_code(self, name: str) -> None:
        if code := self._plugins.code.get(name):
            self.read["code"] = "+".join(sorted({code, *self.read.get("code", code).split("+")}))

    def _build(self, group: str, name: str, kind: Any, given: dict[str, Any], own: dict[str, Any]) -> Any:
        """A parameter comes from the arm, else the key of its name, else the choice, else its default."""
        arguments = []
        for field, default in parameters(kind).items():
            key = field if field in KEYS and KEYS[field].group == group else f"{group}.{field}"
            if field in given:
                value = given[field]
            elif (value := self._values.get(key, own.get(field, default))) is dataclasses.MISSING:
                raise Undefined(f"{group}={name} needs a value for {field}")
            elif value != ():
                self.read[key] = value = _default(kind, field, value) if value is default else value
            arguments.append(_frozen(value))
        self._note_code(name)
        identity = (kind, *arguments)
        if identity not in self._instances:
            if len(self._instances) > _INSTANCE_LIMIT:
                self._instances.clear()
            self._instances[identity] = self._construct(name, kind, arguments)
        return self._instances[identity]

    def _construct(self, name: str, kind: Any, arguments: list[Any]) -> Any:
        try:
            instance = kind(*arguments)
            if name in self._plugins.code:
                instance.rehearse()
        except SweepError:
            raise
        except Exception as error:
            raise SweepError(f"{name}: {explain(error)}") from None
        return instance


def _default(kind: type, field: str, value: Any) -> Any:
    if type(value) is float:
        return int(value) if value.is_integer() else value
    try:
        return numbers_in(int(value) if isinstance(value, bool) else value)
    except ValueError:
        raise SweepError(
            f"the parameter {field} of {kind.__name__} must be finite numbers, not {value!r}"
        ) from None
