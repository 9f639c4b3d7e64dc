"""The manual's commands and programs run, with few trials and without Ray."""

import re
import shlex
import shutil

import pytest
from support import ROOT

import banditsweep
from banditsweep.cli import execute
from banditsweep.keys import GROUPS, KEYS

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
QUICK = {"trials": 16, "backend": "inline"}


def run_commands(text):
    for words in map(shlex.split, text.splitlines()):
        if words[0] == "banditsweep":
            quick = [f"{name}={value}" for name, value in QUICK.items() if words[1] in ("run", "resume")]
            assert execute([word for word in words[1:] if not word.startswith("trials=")] + quick) == 0, words


@pytest.mark.filterwarnings("error:.*affects no cell")
@pytest.mark.parametrize(
    "page", [name for name, path in PAGES.items() if BLOCK.search(path.read_text("utf-8"))]
)
def test_the_examples_of_a_page(page, in_tmp, monkeypatch):
    shutil.copytree(ROOT / "examples", in_tmp, dirs_exist_ok=True)
    run = banditsweep.run
    monkeypatch.setattr(banditsweep, "run", lambda *file, **keys: run(*file, **keys | QUICK))
    for language, text in BLOCK.findall(PAGES[page].read_text("utf-8")):
        if language == "yaml":
            (in_tmp / text.splitlines()[0].lstrip("# ")).write_text(text)
        elif language == "python":
            exec(text, {"__name__": "__main__"})
        else:
            run_commands(text)


def test_every_key_is_documented():
    text = PAGES["configuration.md"].read_text("utf-8")
    assert not [name for name in (*KEYS, *GROUPS) if f"`{name}`" not in text]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((\S+?)\)", PAGES[page].read_text("utf-8"))
    ):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]
