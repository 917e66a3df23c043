import pytest

from streetsafe import i18n
from streetsafe.errors import InputError
from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.planning.rules import MeasureRule
from streetsafe.workflows.planning.catalogue_import import import_catalogue
from streetsafe.workflows.planning.programme_documents import build_rule_document
from streetsafe.workflows.planning.rules import get_rules, save_rules
from tests.support.sheets import write_csv, write_workbook

HEADER = "measure,problem,unit,unit cost"
DUCT_RULE = MeasureRule("Duct", "cables", "m", 1, 1200, department="Housing and construction")


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, 'Duct,cables,m,"1,200"'],
        [HEADER, 'Duct,Overhead cables,metres,"¥1,200.00"'],
        ["Measure;Problem;Unit;Rate", "Duct;cables;m;1.200,00"],
        [
            "序号,措施名称,对应问题,计量单位,综合单价（元）",
            "一,管线工程,,,",
            "1,Duct,架空线缆,延米,￥１２００",
            "合计,,,,1200",
        ],
        ["措施,问题,单位,单价（万元）", "Duct,架空线缆,米,0.12"],
        ["措施,问题,单位,单价", ",,,（万元）", "Duct,架空线缆,米,0.12"],
        ["措施,问题,单位,单价/万元", "Duct,架空线缆,米,0.12"],
        ["措施,问题,单位,单价（万元）", "Duct,架空线缆,米,1200元"],
        ["措施,问题,单位,单价", "Duct,架空线缆,万元/米,0.12"],
        ["措施,问题,单价", "Duct,架空线缆,0.12万元/米"],
        ["措施,问题,单价（元/米）", "Duct,架空线缆,1200"],
        ["措施,问题,单位,单价", "Duct,架空线缆,100m,12万"],
        ["2027年单价表,,,", ",,,金额单位：万元", "措施,问题,单位,单价", "Duct,架空线缆,米,0.12"],
        ["50万元以下项目单价表,,,", "措施,问题,单位,单价", "Duct,架空线缆,米,1200"],
    ],
)
def test_import_parses_price_formats(study, tmp_path, lines):
    assert import_catalogue(study, write_csv(tmp_path, *lines)).measures == [DUCT_RULE]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Lamps out,Street lamps,each,100", 'row 3: "Street lamps" is not a problem'),
        ("More parking,cars,each,100", 'row 3: "cars" is not a problem'),
        ("Paint,graffiti,m2,ask", 'row 3: "ask" is not a number'),
        ("Paint,graffiti,m2,80-120", '"80-120" is not a number'),
        ("Paint,graffiti,m2,", "row 3: .* needs a unit cost"),
        ("Paint,graffiti,m2,-5", "greater than 0"),
        ("Paint,graffiti,m2,1.200", "could be a thousands separator"),
        ("Paint,graffiti,m2,$80", "are in \\$"),
        ("Paint,graffiti,bucket,80", '"bucket" is not a unit'),
        ("Paint,graffiti,m3,80", "needs a quantity per metre"),
        ("Duct,cables,m,900", "listed twice"),
    ],
)
def test_invalid_row_is_reported_and_catalogue_is_unchanged(study, tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        import_catalogue(study, write_csv(tmp_path, HEADER, "Duct,cables,m,1200", row))
    assert get_rules(study) == list(DEFAULT_RULES)


def test_ambiguous_thousands_separator_in_workbook_is_rejected(study, tmp_path):
    with pytest.raises(InputError, match="could be a thousands separator"):
        import_catalogue(study, write_workbook(tmp_path, {"Prices": [HEADER, "Duct,cables,m,1.850"]}))


def test_import_replaces_only_placeholders_and_matching_names(study, tmp_path):
    bundling_measure = MeasureRule("Bundle", "cables", "site", 1, 8000)
    save_rules(study, [*DEFAULT_RULES, bundling_measure, MeasureRule("Duct", "cables", "m", 1, 5)])
    rows = ["措施,问题,单位,单价", "Duct,架空线缆,米,1200", "种植行道树,,株,900", "更换路灯,,盏,5000"]
    import_result = import_catalogue(study, write_workbook(tmp_path, {"单价": rows}))
    assert import_result.skipped_names == ["更换路灯"]
    assert [measure for measure in get_rules(study) if measure.condition in ("cables", "little_greenery")] == [
        DUCT_RULE,
        MeasureRule(
            "Plant street trees",
            "little_greenery",
            "each",
            0.25,
            900,
            False,
            ("arterial", "local"),
            "Parks and greening",
        ),
        *(rule for rule in DEFAULT_RULES if rule.name == "Add planters and climbing plants"),
        bundling_measure,
    ]
    assert len(get_rules(study)) == len(DEFAULT_RULES)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
@pytest.mark.parametrize("language_code", ["en", "zh"])
def test_catalogue_export_round_trips(study, tmp_path, suffix, language_code):
    measures = [
        *DEFAULT_RULES,
        MeasureRule("=1+1", "cables", "km", 0.001, 1.125, False, ("lane",), "Power company"),
        MeasureRule("{=A1}", "railings", "site", 1, 85.5, False, (), "Traffic police"),
    ]
    context_token = i18n.current_language.set(language_code)
    (path := tmp_path / f"catalogue{suffix}").write_bytes(build_rule_document(measures, "¥").to_bytes(suffix))
    i18n.current_language.reset(context_token)
    import_catalogue(study, path, replace_all=True)
    assert get_rules(study) == measures


@pytest.mark.parametrize("problem", ["照明不足", "缺少路灯", "Poor lighting"])
def test_lamp_price_replaces_placeholders_only_on_its_street_types(study, tmp_path, problem):
    rows = ["措施,问题,单位,单价,道路类型,责任单位", f"LED路灯,{problem},盏,6500,支路、背街小巷,路灯局"]
    import_catalogue(study, write_csv(tmp_path, *rows))
    own_rule, arterial_rule = (rule for rule in get_rules(study) if rule.condition == "poor_lighting")
    assert (own_rule.unit_cost, own_rule.street_types, own_rule.department) == (6500, ("local", "lane"), "路灯局")
    assert arterial_rule.street_types == ("arterial",)


def test_price_list_of_previous_release_imports(study, tmp_path):
    rows = ["Footway,No footway in view,m2,300", "Replace hoardings,,m,350", "Remove graffiti,,,40"]
    imported = import_catalogue(study, write_csv(tmp_path, HEADER, *rows)).measures
    assert [(rule.condition, rule.action, rule.unit_cost) for rule in imported] == [
        ("no_footway", "capital", 300),
        ("hoarding", "capital", 350),
        ("graffiti", "capital", 40),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Patrol,scooters,site,500,enforcement,", "has no capital cost"),
        ("Patrol,scooters,site,,maybe,", "not a kind of action"),
        ("Patrol,scooters,site,,enforcement,river", "not a street type"),
    ],
)
def test_invalid_rule_cell_is_reported(study, tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        import_catalogue(study, write_csv(tmp_path, f"{HEADER},kind of action,street types", row))
