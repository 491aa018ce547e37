"""The table of options, and the remedies that messages name."""

import runpy
import shlex
import subprocess
from pathlib import Path

import pytest
from babel.messages.pofile import read_po

import kaiki
from kaiki.options import Setting, table
from kaiki.options.settings import as_flag, as_keyword, spelled_as_flags
from kaiki.options.templates import split
from kaiki.text import Sentences, Text

ROOT = Path(__file__).parents[2]
AWKWARD = 'a=$b "c"; `d`'


def test_the_keywords_that_editors_offer_are_fresh():
    tool = runpy.run_path(str(ROOT / "tools/keywords.py"))
    assert tool["TARGET"].read_text("utf-8") == tool["source"](), "run make keywords"
    written = runpy.run_path(str(tool["TARGET"]))
    for function, known in table.KEYWORDS.items():
        assert written[f"{function.title()}Keywords"].__annotations__.keys() == known.keys()


def test_a_menu_has_a_label_for_every_choice():
    menus = [each for each in table.ANY_KEYWORD.values() if each.choices and each.control]
    assert {each.name: {*each.control.menu} for each in menus} == {
        each.name: {*each.choices} for each in menus
    }


@pytest.mark.parametrize(
    ("template", "python"),
    [
        ("Use --keep-totals to keep it.", "Use keep_totals=True to keep it."),
        ("--decimal comma or --decimal point.", 'decimal="comma" or decimal="point".'),
        ("Use --method backward-stepwise, or", 'Use method="backward-stepwise", or'),
        ("--se takes a choice", "`se` takes a choice"),
        ("Use --header-row {n} or --alpha 0.1.", "Use header_row=3 or alpha=0.1."),
        ("Use --counts {name}.", 'Use counts="n".'),
        ("as in --merge area=north,east.", 'as in merge={"area": "north,east"}.'),
        ("--fill {name}=VALUE, or", 'fill={"n": "VALUE"}, or'),
        ("-o FILE.csv or --full gives", '.report("FILE.csv") or .text(full=True) gives'),
        ("kaiki fit --help, a cut-off", "kaiki fit --help, a cut-off"),
    ],
)
def test_each_interface_spells_a_templates_options(template, python):
    text = Text(template, n=3, name="n")
    assert text.render() == python
    with spelled_as_flags():
        assert text.render() == template.format(n=3, name="n")


def test_a_users_text_is_never_an_option():
    inner = Text("“{name}” and {names}", name="--firth {0}", names=["--se hc1"])
    text = Sentences(inner, Text("Use --firth."))
    assert text.render() == "“--firth {0}” and --se hc1 Use firth=True."
    assert [each for each in text.pieces("en") if isinstance(each, Setting)] == [Setting("firth")]


def test_japanese_names_the_same_remedies():
    def remedies(template):
        settings = [each for each in split(template) if isinstance(each, Setting)]
        values = {(each.name, each.values) for each in settings if not each.is_example}
        return {each.name for each in settings}, {pair for pair in values if pair[1]}

    with (ROOT / "src/kaiki/locale/ja/LC_MESSAGES/kaiki.po").open("rb") as file:
        messages = [each for each in read_po(file) if each.id]
    for each in messages:
        pair = (each.id[1], each.string[0]) if each.pluralizable else (each.id, each.string)
        assert remedies(pair[0]) == remedies(pair[1]), each.id


def test_a_remedy_works_as_it_is_spelled(cli):
    name = AWKWARD.replace('"', '""')
    rows = "".join(f"{i % 7},{-999 if i % 10 == 0 else 20 + i % 13}\n" for i in range(60))
    Path("codes.csv").write_text(f'y,"{name}"\n{rows}')
    with pytest.raises(kaiki.KaikiError) as refusal:
        kaiki.fit("y ~ .", "codes.csv")
    remedy = Setting("missing", ("-999",), AWKWARD)
    assert f"Use {as_keyword(remedy)} if" in str(refusal.value)
    assert "keep_codes=True" in str(refusal.value)
    model = kaiki.fit("y ~ .", "codes.csv", **eval(f"dict({as_keyword(remedy)})"))
    assert model.to_dict()["rows"]["used"] == 54

    said = cli("fit", "codes.csv", "y ~ .").refused("missing_code")
    assert f"Use {as_flag(remedy)} if" in said and "--keep-codes" in said
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {as_flag(remedy)}"], text=True)
    done = cli("fit", "codes.csv", "y ~ .", *words.splitlines(), "--format", "json")
    assert done.json["rows"]["used"] == 54


def test_a_shell_does_not_expand_an_exclamation_mark():
    assert as_flag(Setting("event", ("yes!!",))) == f"--event {shlex.quote('yes!!')}"


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_findings_are_spelled_for_the_interface_that_shows_them(cli, lang):
    words = ("birthwt.csv", "low ~ age + lwt + smoke")
    model = kaiki.select(words[1], words[0], lang=lang)
    for shown in (str(model), model.to_json(), " ".join(model.findings()["message"])):
        assert "validate=True" in shown and "--validate" not in shown
    shown = cli("select", *words, "--format", "json", "--lang", lang).text
    assert "--validate" in shown and "validate=True" not in shown


def test_a_conflict_in_python_names_keywords():
    with pytest.raises(kaiki.KaikiError, match='se="hc1" and ci="profile" cannot'):
        kaiki.fit("low ~ age", "birthwt.csv", se="hc1", ci="profile")
