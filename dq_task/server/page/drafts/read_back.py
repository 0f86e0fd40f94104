"""A check in one sentence: `Blocks the workflow when more than 0 rows have an empty channel_id.`"""

from dq_task.check import Check
from dq_task.durations import spell_seconds
from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from dq_task.server.page.drafts.terms import EXPECTED
from dq_task.text import Phrase
from dq_task.verdict.numbers import spell

_BLOCKS = Phrase("Blocks the workflow when {}.", "当 {} 时，阻断工作流。")
_ALERTS = Phrase("Alerts, and lets the workflow go on, when {}.", "当 {} 时发出告警，工作流继续。")
_OPERATORS = {
    Operator.EQUAL: Phrase("exactly", "等于"),
    Operator.LESS: Phrase("less than", "小于"),
    Operator.AT_MOST: Phrase("at most", "不大于"),
    Operator.GREATER: Phrase("more than", "大于"),
    Operator.AT_LEAST: Phrase("at least", "不小于"),
    Operator.NOT_EQUAL: Phrase("other than", "不等于"),
}
_FORMULAS = {
    Formula.ACTUAL: Phrase("N is {limit}", "N {limit}"),
    Formula.SHARE: Phrase("N is {limit} of the rows checked", "N 占所查行数的比例{limit}"),
    Formula.EXPECTED_MINUS_ACTUAL: Phrase("{expected} minus N is {limit}", "{expected}减去 N 的差{limit}"),
    Formula.ACTUAL_MINUS_EXPECTED: Phrase("N minus {expected} is {limit}", "N 减去{expected}的差{limit}"),
    Formula.DIFFERENCE: Phrase("N differs from {expected} by {limit}", "N 与{expected}的差距{limit}"),
    Formula.RATIO: Phrase("N is {limit} of {expected}", "N 与{expected}之比{limit}"),
    Formula.SHORTFALL: Phrase("N falls short of {expected} by {limit}", "N 低于{expected}的幅度{limit}"),
    Formula.DEVIATION: Phrase("N differs from {expected} by {limit}", "N 偏离{expected}的幅度{limit}"),
}
_BAND_SIDES = {
    "both": Phrase("N is outside its usual band", "N 超出常态范围"),
    "below": Phrase("N is below its usual band", "N 低于常态范围"),
    "above": Phrase("N is above its usual band", "N 高于常态范围"),
}
_COUNTERPARTS = {
    Comparison.TARGET_QUERY: Phrase("The target's value", "目标表的值"),
    Comparison.EARLIER: Phrase("The earlier value", "此前同期的值"),
}


def read_back(check: Check) -> Phrase:
    sentences = [_sentence(check, check.fail_when, _BLOCKS if check.blocks else _ALERTS)]
    sentences += [_sentence(check, check.alert_when, _ALERTS)] if check.alert_when else []
    if check.grouping:
        columns = ", ".join(check.grouping.columns)
        sentences.append(Phrase(f"Each {columns} is judged by itself.", f"按 {columns} 分组判断。"))
    return Phrase(" ".join(each.english for each in sentences), "".join(each.chinese for each in sentences))


def _sentence(check: Check, condition: FailWhen, frame: Phrase) -> Phrase:
    english, chinese = _condition(check, condition)
    if condition.inverted:
        frame = Phrase(frame.english.replace("when", "unless"), frame.chinese.replace("{}", "不满足“{}”"))
    before, _, after = frame.chinese.partition("{}")
    # Chinese has a space only beside Latin letters and digits.
    before = before if chinese[0].isascii() and "“" not in before else before.replace(" ", "")
    after = after if chinese[-1].isascii() and "”" not in after else after.replace(" ", "")
    return Phrase(frame.english.replace("{}", english), before + chinese + after)


def _condition(check: Check, condition: FailWhen) -> Phrase:
    wording, limit = check.wording, _limit(check, condition)
    # Not str.format: the wording holds names of columns, which may have braces of their own.
    if condition.formula is Formula.ACTUAL and not check.as_share:
        english = (wording.one if limit.english.endswith(" 1") else wording.many).replace("{}", limit.english, 1)
        if wording.chinese.endswith("{}"):
            return Phrase(english, wording.chinese.removesuffix("{}").rstrip("为 ") + limit.chinese)
        counted = _limit_of_a_count(limit.chinese)
        return Phrase(
            english, wording.chinese.replace("共 {}", "数据{}").replace("有 {}", "有{}").replace("{}", counted, 1)
        )
    if condition.formula is Formula.UNUSUAL:
        test = _BAND_SIDES[check.band_side]
    else:
        parts = zip(_FORMULAS[condition.formula], limit, _expected(check), strict=True)
        test = Phrase(*(words.format(limit=limit, expected=expected) for words, limit, expected in parts))
    measured = Phrase(*(words.replace("{}", "N", 1) for words in (wording.many, wording.chinese)))
    if check.as_share:
        test = Phrase(test.english.replace("N", "N's share of the rows", 1), test.chinese.replace("N ", "N 的占比", 1))
    return Phrase(f"{measured.english}, and {test.english}", f"{measured.chinese}，且 {test.chinese}")


def _limit(check: Check, condition: FailWhen) -> Phrase:
    number = spell(condition.threshold) + "%" * (condition.formula.is_percentage or check.as_share)
    numbers = spell_seconds(int(condition.threshold)) if condition.is_duration else (number, number)
    return Phrase(*(f"{words} {each}" for words, each in zip(_OPERATORS[condition.operator], numbers, strict=True)))


def _limit_of_a_count(chinese: str) -> str:
    return chinese.replace("大于", "多于").replace("小于", "少于").replace("不等于", "不是").replace("等于", "恰好")


def _expected(check: Check) -> Phrase:
    if check.comparison is Comparison.FIXED:
        return Phrase(check.fixed_value, f"固定值 {check.fixed_value} ")
    english, chinese = _COUNTERPARTS.get(check.comparison) or EXPECTED[check.comparison.name.lower()]
    return Phrase(english.lower(), chinese)
