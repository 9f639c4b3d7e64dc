"""What users type, on a command line or in a file, read into values and axes."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Glob, IntervalSweep, QuotedString, RangeSweep
from hydra.errors import HydraException

from banditsweep.engine.errors import SweepError
from banditsweep.keys import CELL_LIMIT, KEYS
from banditsweep.presets import options


class Axis(list[Any]):
    """Values to sweep, as opposed to one value that is a list."""


def read_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    """`[FILE.yaml] key=value ...`, where the later replace the file's."""
    typed: dict[str, Any] = {}
    from_file: dict[str, Any] = {}
    for position, argument in enumerate(arguments):
        name, equals, text = argument.partition("=")
        if position == 0 and (not equals or Path(argument).is_file()):
            from_file = read_file(Path(argument))
        elif not equals:
            raise SweepError(f"expected key=value, not {argument!r}; quote a value that holds spaces")
        elif (name := name.lstrip("+")) in typed:
            raise SweepError(f"{name} is given twice; to sweep it, write {name}=a,b")
        else:
            typed[name] = read_text(name, text)
    return from_file | typed


def read_text(name: str, text: str) -> Any:
    """A value in Hydra's override grammar. Paths and titles are taken as they are."""
    if name in KEYS and KEYS[name].is_text:
        return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text
    if re.fullmatch(r"[\w.+-]+", text):
        return None if text == "null" else text
    try:
        value = OverridesParser.create().parse_overrides([f"key={text.strip()}"])[0].value()
    except (HydraException, RecursionError) as error:
        reason = str(error).splitlines()[0].replace("key=", f"{name}=")
        raise SweepError(f"cannot read {name}={text[:80]}: {reason[:200]}") from None
    match value:
        case RangeSweep():
            return _decimal_range(name, value)
        case ChoiceSweep():
            return Axis(_unquoted(value.list))
        case Glob():
            return Axis(value.filter(list(options(name))))
        case IntervalSweep():
            raise SweepError(f"{name}={text} has no finite list of values; use range(start,stop,step)")
    return _unquoted(value)


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {name: _unquoted(item) for name, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _decimal_range(name: str, sweep: RangeSweep) -> Axis:
    """Hydra adds floats, which can overshoot a value or include the stop."""
    start, stop, step = (Decimal(repr(number)) for number in (sweep.start, sweep.stop, sweep.step))
    if not (step and all(number.is_finite() for number in (start, stop, step))):
        raise SweepError(f"the range of {name} needs finite numbers and a step that is not 0")
    count = ((stop - start) / step).to_integral_value("ROUND_CEILING")
    if count > CELL_LIMIT:
        raise SweepError(f"the range of {name} has {count:,.0f} values; the limit is {CELL_LIMIT:,} cells")
    return Axis(start + index * step for index in range(int(count)))


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that YAML 1.1's octals and booleans cannot change a value."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in names[:position]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)

    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        """In `[0,1, 0,25]` a comma without a space, beside one with, is a decimal comma."""
        gaps = [
            (a, b, b.start_mark.index - a.end_mark.index)
            for a, b in zip(node.value, node.value[1:], strict=False)
        ]
        for first, second, gap in gaps if node.flow_style and any(gap > 1 for *_, gap in gaps) else ():
            if gap == 1 and _has_decimal_comma(f"{first.value},{second.value}"):
                problem = f"{first.value},{second.value} looks like a decimal comma; "
                problem += "write a point, or a space after it"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=first.start_mark)
        return super().construct_sequence(node, deep)


def _has_decimal_comma(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d+(,\d+)+([eE][+-]?\d+)?", text))


def read_file(path: Path) -> dict[str, Any]:
    """A YAML mapping of keys to values. A list is an axis, and text follows the command line's grammar."""
    try:
        content = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise SweepError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        tab = "\\t" in (error.problem or "")
        problem = "a tab; YAML is indented and separated with spaces" if tab else error.problem
        if error.problem_mark and ":\xa0" in (error.problem_mark.buffer or ""):
            problem = f"{problem}; a colon is followed by a non-breaking space, where YAML needs a plain one"
        raise SweepError(
            f"{path}, line {error.problem_mark.line + 1 if error.problem_mark else '?'}: {problem}"
        ) from None
    except yaml.YAMLError:
        raise SweepError(f"{path} is not text in UTF-8; save it in that encoding") from None
    if not isinstance(content, dict):
        raise SweepError(f"{path} must hold lines of the form 'key: value'")
    _refuse_decimal_commas(path, "", content)
    values = {
        name: read_text(name, value) if isinstance(value, str) and value != "~" else value
        for name, value in content.items()
    }
    return {"_beside_": str(path.resolve().parent)} | {
        name: None if value == "~" else value for name, value in values.items()
    }


def _refuse_decimal_commas(path: Path, name: str, value: Any) -> None:
    if isinstance(value, dict):
        for inner, item in value.items():
            # In braces, {mean: 0,5} parses as the keys "mean" and "5".
            if inner.isdigit() and item == "":
                raise SweepError(f"{path}: ',{inner}' in {name} looks like a decimal comma; write a point")
            _refuse_decimal_commas(path, inner, item)
    elif isinstance(value, list):
        for item in value:
            _refuse_decimal_commas(path, name, item)
    elif _has_decimal_comma(value) and not (name in KEYS and KEYS[name].is_text):
        raise SweepError(
            f"{path}: '{name}: {value}' may hold a decimal comma or a thousands separator; "
            f"write a number with a point, or a list as [{value.replace(',', ', ')}]"
        )
