"""How --help is laid out: in plain text, under headings. Typer's own panels take too long."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

Row = tuple[str, str]


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (x for x in self.params if x.param_type_name == "argument")
        return ["[OPTIONS]", *(str(x.metavar) for x in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, _parameters(self.get_params(ctx)))


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands = (
            (_heading(command, "Commands"), (name, command.get_short_help_str(200)))
            for name, command in self.commands.items()
        )
        _write(formatter, [*commands, *_parameters(self.get_params(ctx))])


def _write(formatter: Any, rows: Iterable[tuple[str, Row]]) -> None:
    """Headings come in the order of their first rows."""
    sections: dict[str, list[Row]] = {}
    for heading, row in rows:
        sections.setdefault(heading, []).append(row)
    width = max(len(term) for section in sections.values() for term, _ in section)
    for heading, section in sections.items():
        with formatter.section(heading):
            formatter.write_dl([(term.ljust(min(width, 30)), text) for term, text in section])


def _heading(item: Any, otherwise: str) -> str:
    return item.rich_help_panel if isinstance(item.rich_help_panel, str) else otherwise


def _parameters(parameters: Iterable[Any]) -> list[tuple[str, Row]]:
    rows = []
    for x in parameters:
        if x.hidden or x.name == "help":
            continue
        if x.param_type_name == "argument":
            rows.append(("Arguments", (x.metavar.strip("[]."), _about(x))))
        else:
            flags = ", ".join([*sorted(x.opts, key=len), *x.secondary_opts])
            rows.append((_heading(x, "Options"), (f"{flags} {x.metavar or ''}".strip(), _about(x))))
    return rows


def _about(parameter: Any) -> str:
    default = parameter.show_default
    if parameter.secondary_opts:
        default = (parameter.opts if parameter.default else parameter.secondary_opts)[0]
    elif not isinstance(default, str):
        default = parameter.default
    if parameter.envvar:
        default = f"${parameter.envvar}, else {default}"
    return f"{parameter.help} Default: {default}." if default else parameter.help
