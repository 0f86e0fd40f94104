from concurrent.futures import ThreadPoolExecutor

import pytest

from dq_task.alerts.channel import channels_of
from dq_task.alerts.message import Message
from dq_task.alerts.refusals import UndeliveredError
from dq_task.check import Audience
from dq_task.results import Delivery
from tests.dq_task.made_up import a_check, a_result, a_run
from tests.support.robots import DingTalk, Feishu, WeCom

OWNERS = {"payments": {"wecom": "pay", "dingtalk": "d1", "feishu": "ou_1"}, "billing": {"mobile": 13800000000}}


def test_a_robot_accepts_a_signed_message(send, robot):
    assert send(a_run(a_result()), robot.channel) == Delivery(sent=1)
    assert "12 rows have an empty channel_id" in robot.texts[0]


def test_a_refusal_inside_http_200_is_a_failure(send, robot):
    wrong = {"url": f"{robot.url}?key=other"} if isinstance(robot, WeCom) else {"secret": "other"}
    (reason,) = send(a_run(a_result()), robot.channel | wrong).undelivered
    assert f"refused it with error code {robot.refusals[0]}: " in reason
    assert "key=" not in reason


@pytest.mark.parametrize("reply", ["<html>Please log in</html>", "{}", "[]"])
@pytest.mark.parametrize("kind", ["wecom", "dingtalk", "feishu"])
def test_a_reply_without_a_code_is_a_failure(send, webhook, kind, reply):
    webhook.reply = reply
    sent = send(a_run(a_result()), {"type": kind, "url": webhook.url})
    assert sent.undelivered == (f"alerts.default[0]: the reply is not that of a {kind} robot",)


@pytest.mark.parametrize(
    "kind, status, reply, reason, pause",
    [
        ("wecom", 200, '{"errcode": 45009}', "45009: too many messages", 60),
        ("wecom", 200, '{"errcode": 7}', "error code 7$", 0),
        ("dingtalk", 200, '{"errcode": 660026}', "660026: too many messages", 600),
        ("dingtalk", 200, '{"errcode": 90030}', "quota", 600),
        ("feishu", 400, '{"StatusCode": 0, "code": 9499}', "9499: too many messages", 60),
        ("feishu", 429, "slow down", "HTTP 429", 60),
        ("feishu", 500, '{"code": 0}', "HTTP 500", 0),
    ],
)
def test_a_robot_that_has_had_enough_is_left_alone(configure, webhook, kind, status, reply, reason, pause):
    webhook.status, webhook.reply = status, reply
    (channel,) = channels_of(configure({"type": kind, "url": webhook.url}))
    with pytest.raises(UndeliveredError, match=reason) as refusal:
        channel.send(Message("test", "A title", ["A text"], "en"))
    assert refusal.value.pause == pause


@pytest.mark.parametrize("filler", ["长", '"', "\\"])
def test_a_long_message_keeps_the_worst_and_counts_the_rest(send, robot, filler):
    warnings = [a_result(check=a_check(name=filler * 300, blocks=False), message=filler * 99)] * 200
    send(a_run(*warnings, a_result(check=a_check(name="<@all> <at worst")), name=filler * 300), robot.channel)
    (text,) = robot.texts
    assert "BLOCK [@all> [at worst" in text
    assert f"and {200 - text.count('ALERT')} more" in text


def test_owners_are_mentioned_in_each_vendors_way(send, robot):
    run = a_run(*(a_result(check=a_check(audience=Audience(owner=owner))) for owner in OWNERS))
    send(run, robot.channel, owners=OWNERS)
    (body,), (text,) = robot.accepted, robot.texts
    assert "Owner: payments, billing" in text
    if isinstance(robot, WeCom):
        assert (body["text"]["mentioned_list"], body["text"]["mentioned_mobile_list"]) == (["pay"], ["13800000000"])
    elif isinstance(robot, DingTalk):
        assert body["at"] == {"atUserIds": ["d1"], "atMobiles": ["13800000000"]}
        assert text.endswith("\n@d1\n@13800000000")
    else:
        assert text.endswith('\n<at user_id="ou_1"></at>')


def test_runs_together_keep_within_a_robots_rate(configure, tell, robot):
    configs = [configure(robot.channel, name=name) for name in ("one.yaml", "two.yaml")]
    runs = 12 if isinstance(robot, Feishu) else 26
    with ThreadPoolExecutor(4) as pool:
        sent = list(pool.map(lambda number: tell(a_run(a_result()), configs[number % 2]), range(runs)))
    assert robot.refusals == []
    assert len(robot.accepted) == sum(delivery.sent for delivery in sent) == min(runs, 20)
    assert sum(bool(delivery.undelivered) for delivery in sent) == runs - len(robot.accepted)
    assert sum("takes no more for now" in text for text in robot.texts) == (runs > 20)
