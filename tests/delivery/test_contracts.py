import base64
import csv
import io
import textwrap

import pypdf
import pytest

from agenthall import File
from agenthall.testing import start
from hall_agents.demo.contracts import RULES, agent
from tests.harness import RpcError, message

CONTRACT = """\
Services Agreement with Büro Müller

1. Term. This Agreement shall automatically renew for successive one-year terms.
2. Fees are due in 30 days. The Supplier may increase the fees at any time.
2.1 Late delivery carries a penalty of 1.5 percent of the order’s value.
3. The Customer shall indemnify the Supplier, and its liability under this clause is unlimited.
4. The Supplier may terminate this Agreement for convenience.
5. The licence is non-exclusive, and does not automatically renew. Neither party may terminate it without cause.
6. The Customer shall not compete with the Supplier. Disputes go to binding arbitration.
"""
EXPECTED = [
    ("1", "automatic renewal"),
    ("2", "one-sided changes"),
    ("2.1", "penalty"),
    ("3", "unlimited liability"),
    ("3", "indemnity"),
    ("4", "termination at will"),
    ("6", "non-compete or exclusivity"),
    ("6", "waiver of court"),
]


def flagged(result):
    return [(finding["clause"], finding["rule"]) for finding in result["findings"]]


def pdf(writer):
    writer.write(output := io.BytesIO())
    return File(content=output.getvalue(), name="contract.pdf")


def test_every_rule_finds_its_clause_and_a_denial_is_not_flagged():
    assert flagged(start(agent, CONTRACT).result) == EXPECTED
    assert {rule for _, rule in EXPECTED} == {rule.name for rule in RULES}


@pytest.mark.parametrize(
    "content",
    [
        CONTRACT.replace("\n", "\r\n").encode("utf-8-sig"),
        CONTRACT.replace("\n", "\r").encode("utf-16"),
        CONTRACT.encode("cp1252"),
        CONTRACT.replace(" ", "\xa0").replace("indemnify", "indem-\nnify").encode(),
        "\n".join(textwrap.fill(line, 19, break_on_hyphens=False) for line in CONTRACT.splitlines()).encode(),
    ],
    ids=["windows", "utf-16", "cp1252", "hyphenated", "wrapped"],
)
def test_a_file_as_people_save_it_gives_the_same_table(content):
    assert start(agent, File(content=content, name="contract.txt")).result == start(agent, CONTRACT).result


def test_csv_holds_no_live_formula():
    table = start(agent, "=HYPERLINK(1) shall indemnify us.", accepts=["text/csv"]).result
    [row] = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig")))
    assert (table.media_type, row["excerpt"]) == ("text/csv", "'=HYPERLINK(1) shall indemnify us.")


def test_what_cannot_be_read_is_rejected_with_the_cause():
    blank = pypdf.PdfWriter()
    blank.add_blank_page(100, 100)
    assert "scan" in start(agent, pdf(blank)).reason
    blank.encrypt("password")
    assert "password" in start(agent, pdf(blank)).reason
    assert "cannot be read" in start(agent, File(content=b"%PDF-1.7 cut off")).reason
    assert "neither" in start(agent, File(content=bytes(range(256)) * 8)).reason
    assert "separately" in start(agent, [File(content=b"a"), File(content=b"b")]).reason


async def test_a_printed_pdf_is_reviewed_in_the_accepted_format(hall, page):
    await page.set_content(f"<meta charset=utf-8><p style='white-space: pre-wrap; width: 20em'>{CONTRACT}")
    parts = [{"raw": base64.b64encode(await page.pdf()).decode(), "mediaType": "application/pdf"}]

    async def review(*modes):
        params = {"message": message(parts), "configuration": {"acceptedOutputModes": modes}}
        return (await hall.client("acme/contracts").call("SendMessage", params))["task"]["artifacts"][0]["parts"][0]

    assert flagged((await review())["data"]) == EXPECTED
    rows = csv.DictReader(io.StringIO(base64.b64decode((await review("text/csv"))["raw"]).decode("utf-8-sig")))
    assert flagged({"findings": rows}) == EXPECTED
    with pytest.raises(RpcError, match="text/csv"):
        await review("image/png")
