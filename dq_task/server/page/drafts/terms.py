"""The form's words. The Chinese ones are DolphinScheduler's, where it has them."""

from dq_task.server.catalogue.rules import RuleField
from dq_task.server.page.drafts.draft import FIXED, UNUSUAL
from dq_task.text import Phrase

FILL_IN = Phrase("Fill this in", "请填写此项")

METHODS = {
    "actual": Phrase("Actual", "实际值"),
    "share": Phrase("Share of the rows, in %", "占总行数的比例（%）"),
    "expected - actual": Phrase("Expected - Actual", "期望值 - 实际值"),
    "actual - expected": Phrase("Actual - Expected", "实际值 - 期望值"),
    "difference": Phrase("Difference, either way", "差值的绝对值"),
    "actual / expected": Phrase("Actual / Expected, in %", "实际值 / 期望值（%）"),
    "(expected - actual) / expected": Phrase("(Expected - Actual) / Expected, in %", "(期望值 - 实际值) / 期望值（%）"),
    "deviation": Phrase("Deviation, either way, in %", "偏差的绝对值（%）"),
    UNUSUAL: Phrase("Outside the usual band", "超出常态范围"),
}
OPERATORS = ("=", "<", "<=", ">", ">=", "!=")
EXPECTED = {
    FIXED: Phrase("A fixed value", "固定值"),
    "daily_avg": Phrase("That day's average", "日均值"),
    "weekly_avg": Phrase("The week's average", "周均值"),
    "monthly_avg": Phrase("The month's average", "月均值"),
    "last_7_days_avg": Phrase("The last 7 days' average", "最近 7 天均值"),
    "last_30_days_avg": Phrase("The last 30 days' average", "最近 30 天均值"),
    "usual": Phrase("The usual value", "常态值"),
    "source_rows": Phrase("The number of rows checked", "源表总行数"),
    "target_rows": Phrase("The target's number of rows", "目标表总行数"),
}
STRATEGIES = {"block": Phrase("Block", "阻断"), "alert": Phrase("Alert", "告警")}
DIMENSIONS = {
    "completeness": Phrase("Completeness", "完整性"),
    "validity": Phrase("Validity", "有效性"),
    "uniqueness": Phrase("Uniqueness", "唯一性"),
    "timeliness": Phrase("Timeliness", "及时性"),
    "consistency": Phrase("Consistency", "一致性"),
    "accuracy": Phrase("Accuracy", "准确性"),
}
LABELS = {
    "datasource": Phrase("Datasource", "数据源"),
    "database": Phrase("Database", "数据库"),
    "table": Phrase("Table", "数据表"),
    "filter": Phrase("Filter", "过滤条件"),
    "target_datasource": Phrase("Target datasource", "目标数据源"),
    "target_database": Phrase("Target database", "目标数据库"),
    "target_table": Phrase("Target table", "目标数据表"),
    "target_filter": Phrase("Target filter", "目标表过滤条件"),
    "rule": Phrase("Rule", "规则名称"),
    "method": Phrase("Check method", "校验方式"),
    "operator": Phrase("Operator", "校验操作符"),
    "threshold": Phrase("Threshold", "阈值"),
    "alert_threshold": Phrase("Threshold for only alerting", "仅告警的阈值"),
    "group_by": Phrase("Group by", "分组列"),
    "expected": Phrase("Expected value", "期望值类型"),
    "expected_value": Phrase("Fixed value", "固定值"),
    "on_failure": Phrase("Failure strategy", "失败策略"),
    "alerts": Phrase("Alert group", "告警组"),
}

# A rule declares its keys in English only. Any key that is not here goes by its name and its own description.
_CHINESE_KEYS = {
    "accept_after": ("接受新分布的天数", "连续失败这么多天后，把新的分布也视为正常"),
    "allow_extra": ("允许其他列", ""),
    "changes": ("关注的变化", "added、dropped、retyped、resized 中的若干项，或 none"),
    "column": ("检测列", ""),
    "columns": ("检测列（多列）", "用英文逗号分隔"),
    "days": ("对比天数", ""),
    "deadline": ("截止时间", "例如 $[yyyy-MM-dd] 06:00"),
    "forbidden": ("禁止出现的列", "用英文逗号分隔"),
    "format": ("时间格式", "例如 yyyy-MM-dd HH:mm:ss"),
    "ignore_columns": ("忽略的列", "用英文逗号分隔"),
    "key": ("关联键", "按这些列把两表的行对应起来"),
    "max": ("上限", "允许的最大值（含）"),
    "max_age": ("最长间隔", "例如 90s、30m、6h、2d"),
    "max_delay": ("最长延迟", "例如 90s、30m、6h、2d"),
    "min": ("下限", "允许的最小值（含）"),
    "of": ("比较的指标", ""),
    "pattern": ("正则表达式", "Java 正则；用 ^…$ 匹配整个值"),
    "percent": ("百分位", "0 到 100，例如 95"),
    "population": ("按总体计算", "除以 n，而不是 n - 1"),
    "query": ("实际值计算 SQL", "返回一个值的查询；${src_table} 代表过滤后的表"),
    "since": ("起算列", "延迟从这一列的时间算起"),
    "since_format": ("起算列的时间格式", ""),
    "skip_empty": ("跳过空字符串", ""),
    "skip_later": ("跳过业务时间之后的行", ""),
    "sql": ("行条件", "正常的行应满足的 SQL 条件"),
    "tolerance": ("容差", "允许相差多少"),
    "top": ("列出的值个数", ""),
    "treat_as": ("取值类型", "auto 自动判断，categories 按类别，numbers 按数值"),
    "trim": ("空白字符也算空", ""),
    "type": ("数据类型", "integer、number、decimal(p,s)、boolean、date 或 timestamp"),
    "values": ("枚举值列表", "用英文逗号分隔，例如 web, app"),
    "versus": ("对比周期", "day、week、month 或天数"),
}


def key_label(field: RuleField) -> Phrase:
    name = field.name.removeprefix("target.")
    english = {"sql": "SQL", "of": "Measure"}.get(name) or name.replace("_", " ").capitalize()
    chinese = _CHINESE_KEYS.get(name, (name,))[0]
    return Phrase(english, chinese) if name == field.name else Phrase(f"Target {english.lower()}", f"目标表{chinese}")


def key_hint(field: RuleField, is_own: bool) -> Phrase:
    if field.name.startswith("target."):
        return Phrase(field.description or "If it differs in the target", "与源表不同时填写")
    if is_own or field.name not in _CHINESE_KEYS:
        return Phrase(field.description, field.description)
    return Phrase("" if field.name in ("column", "of") else field.description, _CHINESE_KEYS[field.name][1])
