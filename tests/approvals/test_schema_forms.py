"""Generated forms, filled in by a real browser."""

from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Literal
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.http import QueryDict
from django.utils import timezone
from pydantic import BaseModel, Field, TypeAdapter

from hall_console.schema_forms import SchemaForm


class Size(Enum):
    SMALL = 1
    LARGE = 2


class Stop(BaseModel):
    city: str
    nights: int = Field(1, ge=1)
    sights: list[str] = []


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


class Everything(BaseModel):
    name: str = Field(description="<b>Who</b>")
    note: str = "none"
    count: int | None = None
    ratio: float = 0.5
    price: Decimal = Field(Decimal(1), le=100)
    urgent: bool = True
    insured: bool | None = None
    day: date | None = None
    moment: datetime | None = None
    alarm: time | None = None
    size: Size = Size.SMALL
    extras: list[Literal["wifi", "late check-out"]] = []
    home: Stop | None = None
    stops: list[Stop] = []
    labels: dict[str, int] = {}
    tree: Tree | None = None
    odd: str = Field("", alias='a.b "c"')


SCHEMA = Everything.model_json_schema()


async def show(page, form):
    await page.set_content(f"<form>{form}</form>")
    await page.add_script_tag(path=settings.TEMPLATE_DIR / "static/schema_forms/rows.js")


async def sent(page):
    return QueryDict(await page.evaluate("new URLSearchParams(new FormData(document.forms[0])).toString()"))


def posted(schema, **fields):
    return SchemaForm(schema, QueryDict(urlencode(fields, doseq=True)))


async def test_an_untouched_form_gives_back_exactly_what_it_was_given(page):
    value = {
        "name": " 김\0 \r\nline\n",
        "note": "",
        "count": 9007199254740993,
        "ratio": 1e-07,
        "price": "9.50",
        "urgent": False,
        "insured": None,
        "day": "2030-01-31",
        "moment": "2030-01-31T10:00:00.123456+09:00",
        "alarm": "07:30:00",
        "size": 2,
        "extras": ["late check-out", "wifi"],
        "home": None,
        "stops": [
            {"city": "Köln", "nights": 2, "sights": ["Dom", ""]},
            {"city": "", "nights": 1, "sights": ["x"] * 60},
        ],
        "labels": {"a": 1},
        "tree": {"name": "root", "children": [{"name": "leaf", "children": []}]},
        'a.b "c"': "</textarea><script>",
    }
    await show(page, SchemaForm(SCHEMA, initial=value, prefix="p"))
    form = SchemaForm(SCHEMA, await sent(page), initial=value, prefix="p")
    assert form.is_valid(), form.errors
    assert form.value == value


async def test_filling_in_each_kind_of_field(page):
    await show(page, SchemaForm(SCHEMA))
    assert await page.get_by_text("<b>Who</b>").count() == 1
    for label, text in {"Note": "", "Count": "3", "Price": "19.90", "Day": "2030-05-01", "Labels": '{"x": 2}'}.items():
        await page.get_by_label(label, exact=True).fill(text)
    await page.fill("[name=name]", "Ann")
    await page.get_by_label("Moment").fill("2030-05-01T09:30")
    await page.get_by_label("Urgent").uncheck()
    await page.get_by_label("Insured").select_option(label="No")
    await page.get_by_label("Size").select_option(label="2")
    await page.get_by_label("late check-out").check()
    stops = page.get_by_role("group", name="Stops")
    for city in ("Bonn", "Trier"):
        await stops.get_by_label("City").last.fill(city)
        await stops.get_by_role("button", name="Add to Stops").click()
    await stops.get_by_role("button", name="Add to Sights").nth(1).click()
    await page.keyboard.type("Porta Nigra")
    await stops.get_by_role("button", name="Remove from Stops").first.click()
    with timezone.override("Asia/Seoul"):
        form = SchemaForm(SCHEMA, await sent(page))
        assert form.is_valid(), form.errors
    assert Everything.model_validate(form.value) == Everything(
        name="Ann",
        note="",
        count=3,
        price="19.90",
        urgent=False,
        insured=False,
        day="2030-05-01",
        moment="2030-05-01T00:30:00Z",
        size=Size.LARGE,
        extras=["late check-out"],
        stops=[Stop(city="Trier", sights=["Porta Nigra"])],
        labels={"x": 2},
    )


def test_errors_stand_beside_their_fields():
    rows = {"stops": ["0", "4"], "stops.4.city": "Bonn", "stops.4.nights": "0", "home.nights": "2"}
    form = posted(SCHEMA, price="100.01", day="soon", labels='{"x": "y"}', ratio="1e999", **rows)
    assert form.errors.keys() == {"name", "price", "day", "labels", "ratio", "stops.4.nights", "home.city"}
    assert form.errors["stops.4.nights"] == ["Enter 1 or more."]
    assert "Enter 1 or more." in str(form)


@pytest.mark.parametrize(
    ("kind", "text", "value"), [(int, " 42 ", 42), (str, "a\r\nb", "a\nb"), (bool, "=false", False), (dict, "{}", {})]
)
def test_a_value_that_is_not_an_object(kind, text, value):
    form = posted(TypeAdapter(kind).json_schema(), **{"whole-value": text})
    assert form.is_valid()
    assert form.value == value
    assert not posted(TypeAdapter(kind).json_schema(), other="x").is_valid()


@pytest.mark.parametrize("text", ["NaN", '"\\ud800"', "[" * 100_000, "{", "1e999"], ids=lambda text: text[:9])
def test_json_that_cannot_be_stored_is_refused(text):
    assert not posted({}, **{"whole-value": text}).is_valid()


def test_a_schema_that_fans_out_makes_a_bounded_form():
    levels = {f"L{n}": {"properties": {f"p{k}": {"$ref": f"#/$defs/L{n + 1}"} for k in range(30)}} for n in range(9)}
    assert len(SchemaForm({"$ref": "#/$defs/L0", "$defs": levels}).fields) < 1000


def test_a_reference_to_elsewhere_is_not_fetched():
    form = posted({"$ref": "urn:example:other"}, **{"whole-value": "1"})
    assert "does not hold" in str(form.errors)
