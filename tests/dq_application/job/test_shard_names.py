import pytest

from dq_application.errors import InvalidJobError
from dq_application.job.shards import shard_names, without_ranges


@pytest.mark.parametrize(
    "name, shards, plain",
    [
        ("orders", "orders", "orders"),
        ("odd{name}", "odd{name}", "odd{name}"),
        ("t_{9..11}", "t_9 t_10 t_11", "t"),
        ("t_{08..10}", "t_08 t_09 t_10", "t"),
        ("d{0..1}.t_{a, b}", "d0.t_a d0.t_b d1.t_a d1.t_b", "d.t"),
        ("t_${0..1}_old", "t_0_old t_1_old", "t_old"),
        ("t_$->{['a', 'b']}", "t_a t_b", "t"),
        ("d0.t_{0..1}, d1.t_{2,3}", "d0.t_0 d0.t_1 d1.t_2 d1.t_3", "d0.t"),
        ("{east,west}", "east west", "shards"),
    ],
)
def test_names(name, shards, plain):
    assert (shard_names(name), without_ranges(name)) == (shards.split(), plain)


@pytest.mark.parametrize(
    "name, complaint",
    [
        ("t_{0..1024}", "limit of 1,024"),
        ("t_{0..999999999999}_{0..999999999999}", "limit of 1,024"),
        ("t_{3..1}", "lower end"),
        ("t_{a..z}", "should look like"),
        ("t_{a,}", "should look like"),
        ("t_{a,b,a}", "names t_a twice"),
    ],
)
def test_wrong_names(name, complaint):
    with pytest.raises(InvalidJobError, match=complaint):
        shard_names(name)
