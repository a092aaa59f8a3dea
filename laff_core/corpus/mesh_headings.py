"""MeSH headings as databases print them, with qualifiers and a star for a major topic."""

import re
from collections.abc import Sequence

# With those that NLM has since withdrawn, which older records still have.
_LISTED = """abnormalities, administration & dosage, adverse effects, agonists,
analogs & derivatives, analysis, anatomy & histology, antagonists & inhibitors, biosynthesis, blood,
blood supply, cerebrospinal fluid, chemical synthesis, chemically induced, chemistry,
classification, complications, congenital, contraindications, cytology, deficiency, diagnosis,
diagnostic imaging, diagnostic use, diet therapy, drug effects, drug therapy, economics, education,
embryology, enzymology, epidemiology, ethics, ethnology, etiology, genetics, growth & development,
history, immunology, injuries, innervation, instrumentation, isolation & purification,
legislation & jurisprudence, manpower, metabolism, methods, microbiology, mortality, nursing,
organization & administration, parasitology, pathogenicity, pathology, pharmacokinetics,
pharmacology, physiology, physiopathology, poisoning, prevention & control, psychology,
radiation effects, radiography, radionuclide imaging, radiotherapy, rehabilitation, secondary,
secretion, standards, statistics & numerical data, supply & distribution, surgery, therapeutic use,
therapy, toxicity, transmission, transplantation, trends, ultrasonography, ultrastructure, urine,
utilization, veterinary, virology"""
_QUALIFIERS = frozenset(name.strip() for name in _LISTED.split(","))
# Ovid abbreviates each, as in "Honey/an [Analysis]".
_ABBREVIATED = re.compile(r"[a-z]{2}(?>(?:, ?[a-z]{2})*) \[.+\]")
_STARRED = re.compile(r"\*[A-Z][^*]*+(?:/.*)?")


def are_headings(columns: Sequence[str], names: Sequence[str]) -> bool:
    """A slash alone says little: "Art/history" may be a name, or a path in another vocabulary."""
    if any("mesh" in name.lower() or name == "MH" for name in columns):
        return True
    slashed = {name for name in names if "/" in name and "://" not in name}
    qualified = [name for name in slashed if "/" not in descriptor(name)]
    # Nearly every descriptor has a capital, and no qualifier has.
    capitalised = any(name != name.lower() for name in qualified)
    return (
        any(_STARRED.fullmatch(name) for name in names)
        or any("*" in name for name in qualified)
        or (capitalised and len(qualified) > 1 and len(qualified) > 0.9 * len(slashed))
    )


def descriptor(heading: str) -> str:
    """The Honey of "*Honey/analysis/*economics"."""
    parts = heading.split("/")
    while parts[1:] and "://" not in heading and _is_qualifier(parts[-1].strip("* ")):
        parts.pop()
    return "/".join(parts).strip("* ") or heading


def _is_qualifier(part: str) -> bool:
    known = part.replace(" and ", " & ") in _QUALIFIERS
    return known or not part or _ABBREVIATED.fullmatch(part) is not None
