import pytest

from streetsafe.errors import AnswerRequiredError, InputError
from streetsafe.tabular.price_columns import MAX_PRICE_ROWS
from streetsafe.tabular.price_lists import read_price_list
from tests.support.sheets import write_csv, write_workbook

BILL_OF_QUANTITIES = [
    "分部分项工程和单价措施项目清单与计价表,,,,,,",
    "序号,项目名称,计量单位,工程量,金额（元）,,",
    ",,,,综合单价,合价,其中",
    ",,,,,,暂估价",
    ",绿化工程,,,,,",
    "1,栽植乔木,株,120,1800,216000,",
    "2,人行道,m2,850,260,221000,",
    "本页小计,,,,,437000,",
]
SPLIT_RATE = [
    "序号,项目名称,单位,单价（元）,,,",
    ",,,人工费,材料费,机械费,合计",
    "1,香樟,株,260,1480,60,1800",
    "2,人行道,㎡,48,200,12,260",
]


def read_unit_costs(path, answers=None):
    return read_price_list(path, "¥", "utf-8", answers or {}).rows["unit_cost"].dropna().tolist()


@pytest.mark.parametrize(
    "lines",
    [
        BILL_OF_QUANTITIES,
        SPLIT_RATE,
        ["项目名称,单位,工程量,单价指标（元）,造价（万元）", "香樟,株,200,1800,36", "人行道,㎡,3000,260,78"],
        ["项目名称,单位,工程量,指标,造价（万元）", "香樟,株,200,1800,36", "人行道,㎡,3000,260,78"],
        ["项目名称,单位,工程量,合价（万元）", "香樟,株,200,36", "人行道,㎡,3000,78"],
        ["名称,单位,数量,价格,金额", "香樟,株,200,1800,360000", "人行道,㎡,3000,260,780000"],
        ["Item,Description,Unit,Qty,Rate,Amount", "1.1,Trees,nr,12,1800,21600", "1.2,Paving,m2,30,260,7800"],
        ["序号,名称,单位,单价", "1,2,3,4", "1,香樟,株,1800", "2,人行道,㎡,260", ",小计,,2060"],
    ],
)
def test_unit_cost_is_found_beside_totals_and_components(tmp_path, lines):
    assert read_unit_costs(write_csv(tmp_path, *lines)) == [1800, 260]


@pytest.mark.parametrize(
    ("lines", "merged_ranges"),
    [
        (BILL_OF_QUANTITIES, ["A1:G1", "A2:A4", "B2:B4", "C2:C4", "D2:D4", "E2:G2", "E3:E4", "F3:F4", "B5:G5"]),
        (SPLIT_RATE, ["A1:A2", "B1:B2", "C1:C2", "D1:G1"]),
    ],
)
def test_merged_header_is_read(tmp_path, lines, merged_ranges):
    assert read_unit_costs(write_workbook(tmp_path, {"A": lines}, merged_ranges=merged_ranges)) == [1800, 260]


def test_problem_merged_over_rows_applies_to_each(tmp_path):
    lines = ["对应问题,措施名称,单位,单价", "cables,入地,m,3200", ",捆扎,m,950", ",其他,m,10"]
    path = write_workbook(tmp_path, {"A": lines}, merged_ranges=["A2:A3"])
    assert read_price_list(path, "¥").rows["problem"].tolist() == ["cables", "cables", ""]


@pytest.mark.parametrize(
    ("header", "unit", "amount"),
    [
        ("单价（元/100㎡）", "㎡", "18650"),
        ("单价（元/100㎡）", "100m2", "18650"),
        ("单价（元/百平方米）", "平方米", "18650"),
        ("单价（万元/100㎡）", "㎡", "1.865"),
        ("每100㎡单价（元）", "㎡", "18650"),
        ("单价（100㎡）", "㎡", "18650"),
        ("单价（百元）", "㎡", "1.865"),
        ("单价（10⁴元）", "㎡", "0.01865"),
        ("Rate (¥/km)", "m", "186500"),
        ("Rate per 100 m2 (¥)", "m2", "18650"),
        ("Unit cost (¥'000)", "m2", "0.1865"),
        ("Unit cost (000s)", "m2", "0.1865"),
        ("Unit cost (k¥)", "m2", "0.1865"),
        ("Unit cost (x1000)", "m2", "0.1865"),
        ("Unit cost (10k RMB)", "m2", "0.01865"),
        ('"Unit cost (10,000 yuan)"', "m2", "0.01865"),
        ("Unit cost (¥m)", "m2", "0.0001865"),
        ("Unit cost (2000 prices)", "m2", "186.50"),
        ("Cost per unit", "m2", "186.50"),
    ],
)
def test_scale_and_unit_in_header_are_applied(tmp_path, header, unit, amount):
    assert read_unit_costs(write_csv(tmp_path, f"name,unit,{header}", f"Paving,{unit},{amount}")) == [186.5]


def test_preview_names_column_scale_and_unit(tmp_path):
    preview = read_price_list(write_csv(tmp_path, "名称,单位,单价（万元/100㎡）", "人行道,㎡,1.865"), "¥").preview
    assert preview.sources["unit_cost"] == ["单价（万元/100㎡）"]
    assert preview.values["unit_cost"] == ["186.5"]
    assert "multiplied by 10,000." in str(preview.notes[0])
    assert "for 100 units" in str(preview.notes[1])


def test_contradictory_units_are_reported(tmp_path):
    rows = read_price_list(write_csv(tmp_path, "名称,单位,单价（元/100㎡）", "香樟,株,1800"), "¥").rows
    assert 'the unit is "株", but the price is per "100m2"' in str(rows.at[0, "unit_error"])


@pytest.mark.parametrize(
    ("lines", "topic", "expected_by_option"),
    [
        (["名称,含税单价,除税单价", "香樟,1962,1800"], "column:unit_cost", {"含税单价": 1962, "除税单价": 1800}),
        (["名称,工程量,造价", "香樟,200,360000"], "column:unit_cost", {"造价": 360_000, "none": 1800}),
        (["名称,株数,指标,造价", "香樟,20,1800,36000"], "column:unit_cost", {"株数": 20, "指标": 1800}),
        (["单位：万元", "名称,工程量,单价,合价", "香樟,200,1800,36"], "scale", {"10000": 18_000_000, "1": 1800}),
    ],
)
def test_ambiguous_price_raises_question(tmp_path, lines, topic, expected_by_option):
    path = write_csv(tmp_path, *lines)
    with pytest.raises(AnswerRequiredError) as error:
        read_unit_costs(path)
    assert error.value.question.topic == topic
    options = error.value.question.options
    assert {option: read_unit_costs(path, {topic: option})[0] for option in options} == expected_by_option


def test_row_limit_is_stated(tmp_path):
    with pytest.raises(InputError, match="more than 10,000 rows"):
        read_unit_costs(write_csv(tmp_path, "name,rate", *["Trees,5"] * (MAX_PRICE_ROWS + 1)))
