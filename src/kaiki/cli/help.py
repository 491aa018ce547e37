"""Help as Documents, so that it is translated and wrapped like every other output."""

from collections.abc import Iterable

from kaiki.cli.command import Command, flagged
from kaiki.document import Document, Facts, Paragraph, Section
from kaiki.options.rows import Flag, Group, Option
from kaiki.text import Sentences, Text

_LONGEST_VALUE = 24  # a longer list of choices would leave its group's help no room


def general_help(commands: Iterable[Command]) -> Document:
    return Document(
        "kaiki",
        [
            Paragraph(Text("Regression analysis that explains itself, in English and Japanese.")),
            Facts(
                [
                    (Text("Example"), "kaiki examples"),
                    ("", 'kaiki fit examples/height_weight.csv "体重 ~ 身長"'),
                ]
            ),
            Section(Text("Commands"), [Facts([(each.name, each.help) for each in commands])]),
            Paragraph(
                Text("kaiki COMMAND --help lists a command's options. --version shows the version.")
            ),
            Paragraph("English: --lang en    日本語: --lang ja"),
        ],
    )


def command_help(command: Command) -> Document:
    name = f"kaiki {command.name}"
    usage = [" ".join(filter(None, [name, each, "[OPTIONS]"])) for each in command.usage]
    examples = [f"{name} {each}" for each in command.examples]
    lines = [
        (label if first else "", line)
        for label, each in ((Text("Usage"), usage), (Text("Example"), examples))
        for first, line in zip([True, *[False] * len(each)], each, strict=False)
    ]
    arguments = Facts([(flag.value, flag.help) for _, flag in flagged(command.arguments)])
    groups = map(_section, command.groups)
    return Document(name, [Paragraph(command.help), Facts(lines), arguments, *groups])


def _section(group: Group) -> Section:
    return Section(group.title, [Facts([_line(*each) for each in flagged(group.options)])])


def _line(option: Option, flag: Flag) -> tuple[str, Text]:
    value, help = flag.value or "|".join(option.choices), flag.help
    if len(value) > _LONGEST_VALUE:
        choices = Text("One of: {choices}.", choices=option.choices)
        value, help = option.name.upper(), Sentences(choices, help)
    return f"{', '.join(option.flags)} {value}".rstrip(), help
