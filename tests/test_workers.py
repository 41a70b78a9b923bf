import os

from cracktrace.workers.local import Lost, in_processes


def test_a_worker_that_dies_costs_only_its_own_item():
    def square(number):
        return os._exit(9) if number in (3, 7) else number**2

    results = dict(in_processes(square, range(10), workers=2))

    assert results == {n: Lost() if n in (3, 7) else n**2 for n in range(10)}


def test_items_that_follow_each_other_share_a_worker():
    results = in_processes(lambda _: os.getpid(), range(20), workers=2, follows=lambda n: n % 5 > 0)
    by_item = dict(results)

    assert len(set(by_item.values())) == 2
    assert [by_item[n] for n in range(20)] == [by_item[n - n % 5] for n in range(20)]


def test_items_are_drawn_only_as_workers_become_free():
    items = iter(range(1000))
    results = in_processes(abs, items, workers=1)
    next(results)
    results.close()

    assert next(items) <= 4
