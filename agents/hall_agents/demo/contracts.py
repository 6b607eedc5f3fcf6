"""A demo agent that takes a file, and answers in whichever format the caller accepts."""

import io
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from agenthall import Agent, Context, File, Rejected
from hall_platform.spreadsheets import csv_lines

MAX_PAGES, MAX_CHARACTERS = 500, 2_000_000
_EXCERPT_MARGIN = 200
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]


class Rule(NamedTuple):
    name: str
    severity: str
    reason: str
    pattern: str


RULES = [
    Rule(
        "unlimited liability",
        "high",
        "There is no cap on what a party may have to pay.",
        r"(unlimited|uncapped) liability|liab\w+ .{0,60}?(unlimited|uncapped|without limit|not be (limited|capped))",
    ),
    Rule("indemnity", "high", "A party covers the other's losses.", r"indemnif(y|ies)\b|hold .{0,40}?harmless"),
    Rule(
        "one-sided changes",
        "high",
        "A party can change the terms or the price by itself.",
        r"may .{0,40}?(change|modify|amend|increase) .{0,60}?(at any time|sole discretion|without .{0,15}?notice)",
    ),
    Rule(
        "automatic renewal",
        "medium",
        "The contract goes on unless someone remembers to end it.",
        r"automatic(ally)? (be )?(renew|extend)|auto-? ?renew|(renew|extend)\w* automatically",
    ),
    Rule(
        "termination at will",
        "medium",
        "A party can end the contract with no cause or no notice.",
        r"terminat\w+ .{0,60}?(at any time|for convenience|for any reason|without .{0,15}?(cause|notice))",
    ),
    Rule(
        "non-compete or exclusivity",
        "medium",
        "A party is kept from doing business with others.",
        r"non-? ?compet|not .{0,30}?compete|exclusivity|(?<!non-)\bexclusive (supplier|provider|distributor)",
    ),
    Rule("penalty", "medium", "A breach costs a fixed sum.", r"liquidated damages|penalty of|as a penalty"),
    Rule(
        "waiver of court",
        "low",
        "Disputes are kept from a court or a jury.",
        r"binding arbitration|waive\w* .{0,60}?(jury|class action)",
    ),
]

_CLAUSE_NUMBER = re.compile(
    r"^[ \t#*]*(?:(?i:section|clause|article|§) ?(\d+(?:\.\d+)*)[.:]?|(\d+(?:\.\d+)+)\.?|(\d{1,3})[.)])\s+(?![a-z\s])",
    re.MULTILINE,
)
_DENIAL = re.compile(r"\b(no|not|never|neither)( \w+){0,2} $", re.IGNORECASE)

SAMPLE = "1. This agreement renews automatically each year.\n2. The Customer shall indemnify the Supplier."

agent = Agent("contracts", description="Flags risky clauses in English contracts, by fixed rules. Not legal advice.")


class Finding(BaseModel):
    clause: str
    rule: str
    severity: str
    reason: str
    excerpt: str


@agent.skill(
    description=f"Reads a contract as PDF or text, and lists its clauses on: {', '.join(rule.name for rule in RULES)}.",
    tags=["legal", "documents"],
    examples=[SAMPLE],
    input_modes=["text/plain", "text/markdown", "application/pdf", "application/octet-stream"],
    output_modes=["application/json", "text/csv"],
    safe_sample=SAMPLE,
)
async def review(ctx: Context, contract: File) -> dict[str, list[Finding]] | File:
    findings = await ctx.step("review", find_risks, contract)
    if ctx.accepts("application/json"):
        return {"findings": findings}
    table = csv_lines(Finding.model_fields, (dict(finding).values() for finding in findings))
    return File(content="".join(table).encode(), name="findings.csv", media_type="text/csv")


def find_risks(contract: File) -> list[Finding]:
    findings = []
    for clause, sentence in _sentences(_text_of(contract)):
        for rule in RULES:
            for match in re.finditer(rule.pattern, sentence, re.IGNORECASE):
                if not _DENIAL.search(sentence[max(0, match.start() - 40) : match.start()]):
                    excerpt = sentence[max(0, match.start() - _EXCERPT_MARGIN) : match.end() + _EXCERPT_MARGIN]
                    about = {"rule": rule.name, "severity": rule.severity, "reason": rule.reason}
                    findings.append(Finding(clause=clause, excerpt=excerpt, **about))
                    break
    return findings


def _text_of(contract: File) -> str:
    from charset_normalizer import from_bytes

    if b"%PDF-" in contract.content[:1024] or contract.media_type == "application/pdf":
        text = _text_of_pdf(contract.content)
    elif (decoded := from_bytes(contract.content, cp_isolation=_ENCODINGS).best()) is not None:
        text = str(decoded)
    else:
        raise Rejected("The file is neither a PDF nor plain text. Save the contract as one of those.")
    if not text.strip():
        raise Rejected("The contract holds no text. If it is a scan, run text recognition on it first.")
    if len(text) > MAX_CHARACTERS:
        raise Rejected(f"A contract may hold at most {MAX_CHARACTERS:,} characters.")
    return text


def _text_of_pdf(content: bytes) -> str:
    import pypdf

    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        texts = [page.extract_text() for page in pages] if len(pages) <= MAX_PAGES else None
    except pypdf.errors.FileNotDecryptedError:
        raise Rejected("The PDF is locked with a password. Send a copy that has none.") from None
    except Exception as error:  # a damaged file makes pypdf raise all kinds
        raise Rejected(f"The PDF cannot be read ({error}).") from None
    if texts is None:
        raise Rejected(f"A contract may have at most {MAX_PAGES} pages.")
    return "\n".join(texts)


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each with its clause number, if any. Line breaks, ligatures and hyphenation make no difference."""
    text = "\n".join(unicodedata.normalize("NFKC", text).splitlines())
    text = re.sub(r"[\u00ad\u200b\ufeff]|(?<=[a-z])-[ \t]*\n\s*(?=[a-z])", "", text)
    numbers = list(_CLAUSE_NUMBER.finditer(text))
    starts = [("", 0), *((number[number.lastindex or 0], number.end()) for number in numbers)]
    for (clause, start), end in zip(starts, [*(number.start() for number in numbers), len(text)], strict=True):
        for sentence in re.split(r"(?<=[.!?]) (?![a-z0-9])", " ".join(text[start:end].split())):
            yield clause, sentence
