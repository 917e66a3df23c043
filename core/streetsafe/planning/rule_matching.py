"""Matching of a price list's words to problem types, street types and actions, and of its rows to known rules."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from streetsafe.errors import InputError
from streetsafe.i18n import LANGUAGES, Message, gettext_noop, translate_message
from streetsafe.planning.default_rules import get_default_department, resolve_label
from streetsafe.planning.problem_types import ProblemType, find_condition, parse_condition
from streetsafe.planning.rules import ACTIONS, CAPITAL, ENFORCEMENT, RULE_STREET_TYPES, MeasureRule
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.tabular.headers import normalise_header, split_aliases

NO_STREET_TYPE_LABEL = gettext_noop("Only where picked")


def _index_aliases[T](aliases_by_value: Mapping[T, str], titles: Mapping[T, str]) -> dict[str, T]:
    """Return the value for each normalised alias, and for each of `titles` in every language."""
    pairs = [(alias, value) for value, aliases in aliases_by_value.items() for alias in split_aliases(aliases)]
    pairs += [(translate_message(title, language), value) for value, title in titles.items() for language in LANGUAGES]
    return {normalise_header(alias): value for alias, value in pairs}


_CONDITION_BY_ALIAS = _index_aliases(
    {
        "poor_lighting": "lighting, 照明, 缺少照明, 照明缺失, 无照明, 缺少路灯, 无路灯, 路灯缺失, 路灯不亮",
        "no_footway": "no footway in view, no sidewalk, no pavement, 未见人行道, 无人行道, 人行道缺失, 人行道中断",
        "no_crossing": "no crosswalk, 无过街设施, 过街设施不足, 过街设施缺失, 过街不便, 缺少斑马线",
        "broken_paving": "人行道破损, 路面破损, 铺装破损",
        "blocked_footway": "占道, 占道经营, 占用人行道",
        "scooters": "乱停乱放, 非机动车乱停放",
        "cables": "架空线, 飞线, 线缆杂乱",
        "little_greenery": "绿化不足, 缺少绿化",
    },
    {},
)
_STREET_TYPES_BY_ALIAS: dict[str, tuple[str, ...]] = _index_aliases(
    {
        ("arterial",): "arterial, 主干路, 主干道, 次干路, 次干道, 干路, 干道",
        ("local",): "local, 支路, 生活性街道",
        ("lane",): "lane, alley, 小巷, 巷道, 街巷, 背街小巷",
        RULE_STREET_TYPES: "any, all, 全部, 所有, 不限, 通用",
    },
    {(): NO_STREET_TYPE_LABEL, **{(name,): STREET_TYPES[name] for name in RULE_STREET_TYPES}},
)
_ACTION_BY_ALIAS = _index_aliases(
    {CAPITAL: "capital, works, 工程, 工程类, 建设", ENFORCEMENT: "management, 执法, 管理, 管理类"}, ACTIONS
)


def parse_street_types(text: str) -> tuple[str, ...]:
    """Return the street types that `text` lists, or raise `InputError`."""
    street_types: list[str] = []
    for word in filter(None, map(normalise_header, re.split(r"[,;/，；、]", text))):
        if word not in _STREET_TYPES_BY_ALIAS:
            titles = [Message(STREET_TYPES[name]) for name in RULE_STREET_TYPES]
            raise InputError(
                Message('"{text}" is not a street type. Use one or more of these: {types}.', text=text, types=titles)
            )
        street_types += _STREET_TYPES_BY_ALIAS[word]
    return tuple(street_types)


def parse_action(text: str) -> str:
    """Return the key of `ACTIONS` that `text` names, or raise `InputError`."""
    if normalise_header(text) not in _ACTION_BY_ALIAS:
        titles = list(map(Message, ACTIONS.values()))
        raise InputError(
            Message('"{text}" is not a kind of action. Use one of these: {kinds}.', text=text, kinds=titles)
        )
    return _ACTION_BY_ALIAS[normalise_header(text)]


class RuleMatcher:
    """Completes the rows of a price list from `known_rules`, of which the earlier ones take precedence."""

    def __init__(self, known_rules: Iterable[MeasureRule], problem_types: Mapping[str, ProblemType]) -> None:
        self._problem_types = problem_types
        self._conditions_by_text: dict[str, str] = {}
        self._rules_by_name: dict[str, list[MeasureRule]] = {}
        self._per_metre_by_key: dict[tuple[str, str], float] = {}
        for rule in known_rules:
            self._rules_by_name.setdefault(rule.name.casefold(), []).append(rule)
            self._per_metre_by_key.setdefault((rule.condition, rule.unit), rule.per_metre)

    def is_known_measure(self, title: str) -> bool:
        """Return whether a known rule has the measure `title`, in any language."""
        return resolve_label(title).casefold() in self._rules_by_name

    def _parse_condition(self, text: str) -> str:
        if text not in self._conditions_by_text:
            self._conditions_by_text[text] = (
                find_condition(text, self._problem_types)
                or _CONDITION_BY_ALIAS.get(normalise_header(text))
                or parse_condition(text, self._problem_types)
            )
        return self._conditions_by_text[text]

    def _complete_rule(self, row: MeasureRule, name_matches: Sequence[MeasureRule], street_text: str) -> MeasureRule:
        known = next((rule for rule in name_matches if rule.condition == row.condition), None)
        unit = row.unit or (known.unit if known else "")
        known_per_metre = (
            known.per_metre
            if known and known.unit == unit
            else self._per_metre_by_key.get((row.condition, unit), math.nan)
        )
        known_street_types = known.street_types if known else RULE_STREET_TYPES
        known_action = known.action if known and not row.unit_cost > 0 else CAPITAL
        return replace(
            row,
            unit=unit,
            per_metre=known_per_metre if math.isnan(row.per_metre) else row.per_metre,
            street_types=parse_street_types(street_text) if street_text else known_street_types,
            department=row.department or (known.department if known else "") or get_default_department(row.condition),
            action=parse_action(row.action) if row.action else known_action,
        )

    def match_row(self, row: MeasureRule, street_text: str) -> list[MeasureRule]:
        """Return the rules for `row`, whose `name`, `condition` and `action` are cell texts, "" or NaN where blank.

        A row without a problem prices the known measure of its name, for each of its problems, or else gives no rule.
        """
        name = resolve_label(row.name)
        name_matches = self._rules_by_name.get(name.casefold(), [])
        conditions = (
            [self._parse_condition(row.condition)] if row.condition else [rule.condition for rule in name_matches]
        )
        return [
            self._complete_rule(replace(row, name=name, condition=condition), name_matches, street_text)
            for condition in dict.fromkeys(conditions)
        ]
