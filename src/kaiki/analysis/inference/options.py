"""The options of inference, checked against the model and with its family's defaults put in."""

from collections.abc import Mapping

from msgspec.structs import replace

from kaiki.analysis.inference.coefficients import units
from kaiki.design.sample import Sample
from kaiki.families import family_of
from kaiki.options import InferenceOptions, conflict, refuse_for, refuse_together
from kaiki.text import Text


def settle_options(sample: Sample, options: InferenceOptions) -> InferenceOptions:
    """Refuse what would be ignored, or would fail only when its result is first asked for."""
    family, profile = family_of(sample.outcome), options.ci == "profile"
    if sample.options.cluster is not None:
        refuse_together(
            "--cluster",
            {"--se": options.se, "--ci profile": profile, "--validate": options.validate},
        )
    elif options.se is None and family.standard_errors != "classical":
        options = replace(options, se=family.standard_errors)
    refuse_if_robust(sample, options, {"--ci profile": profile})
    if options.is_robust:
        refuse_together(f"--se {options.se}", {"--ci profile": profile})
    if sample.options.firth:
        refuse_together("--firth", {f"--se {options.se}": options.is_robust})
    given: dict[str, dict[str, object]] = {
        "groups": {"--groups": options.groups},
        "cutoff": {"--cutoff": options.cutoff},
        "ci": {"--ci profile": profile},
        "per": {"--per": bool(options.per)},
    }
    for name in (name for name in given if name not in family.options):
        refuse_for(family.noun, given[name])
    units(sample, options)
    return options


def refuse_if_robust(sample: Sample, options: InferenceOptions, asked: Mapping[str, bool]) -> None:
    """For robust errors that are the family's default, where no --se could be dropped."""
    family = family_of(sample.outcome)
    if options.is_robust and options.se == family.standard_errors:
        for what in filter(asked.get, asked):
            conflict(
                Text(
                    "{option} rests on the likelihood, but {model} need robust standard errors. "
                    "Use the Wald tests and intervals of fit.",
                    option=Text(what),
                    model=family.noun,
                )
            )
