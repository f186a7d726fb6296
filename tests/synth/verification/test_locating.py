import pytest

from synth import InputError

pytestmark = pytest.mark.usefixtures("fewer_lists")

TWO_SORTS = """
    def up_sort(a): return sorted(a)
    def down_sort(a): return sorted(a)[::-1]
"""


@pytest.mark.parametrize(
    ("source", "call", "style"),
    [
        ("def sort(a): a.sort()", "sort(a)", "in place"),
        ("def sort(a): a.sort(); return a", "sort(a)", "in place and returns it"),
        ("def sort(a): a.sort(); return len(a)", "sort(a)", "in place"),
        ("def sort(a): a.sort(); return list(range(len(a)))", "sort(a)", "in place"),
        ("def sort(a):\n for _ in a: yield a\n a.sort()", "sort(a)", "in place"),
        ("def sort(a): yield from sorted(a)", "sort(a)", "yields"),
        ("def sort(a): return tuple(sorted(a))", "sort(a)", "returns a list"),
        ("def sort(a): return 7, sorted(a)", "sort(a)", "returns a list"),
        ("def sort(a): b = sorted(a); a.clear(); return b", "sort(a)", "returns a list"),
        ("ordenar = lambda l: sorted(l)", "ordenar(a)", "returns a list"),
        ("def qs(a, lo, hi): a[lo:hi+1] = sorted(a[lo:hi+1])", "qs(a, 0, len(a) - 1)", "in place"),
        ("def qs(l, r, xs): xs[l:r] = sorted(xs[l:r])", "qs(0, len(a), a)", "in place"),
        ("def qs(n, i, j): n[i:j] = sorted(n[i:j])", "qs(a, 0, len(a))", "in place"),
        ("def qs(v, de, ate): v[de:ate] = sorted(v[de:ate])", "qs(a, 0, len(a))", "in place"),
        ("def sort(a, n): a[:n] = sorted(a[:n])", "sort(a, len(a))", "in place"),
        ("def sort(a, *, reverse): a.sort(reverse=reverse)", "sort(a, reverse=False)", "in place"),
        ("def sort[T: Ordered](a: list[T]) -> None: a.sort()", "sort(a)", "in place"),
        ("class S:\n @staticmethod\n def run(a): a.sort()", "S.run(a)", "in place"),
        (
            "class S:\n def __init__(self, a): self.a = a\n def sort(self): self.a.sort()",
            "S(a).sort()",
            "in place",
        ),
    ],
)
def test_calling_conventions(verify, source, call, style):
    report = verify(source)
    assert (report.verdict, report.call, report.style) == ("passed", call, style)


@pytest.mark.parametrize(
    "demo",
    [
        "print(insertion_sort(data, len(data)))",
        "if __name__ == '__main__':\n size = len(data)\n insertion_sort(data, n=size)",
    ],
)
def test_a_sort_is_given_the_bound_that_its_file_passes(verify, demo):
    source = "def insertion_sort(a, n): a[: n + 1] = sorted(a[i] for i in range(n + 1))\n"
    lowered = "size = len(data)\nsize -= 1\ninsertion_sort(data, size)"
    assert verify(source + lowered).call == "insertion_sort(a, len(a) - 1)"
    report = verify(source + demo)
    assert (report.verdict, report.call) == ("refuted", "insertion_sort(a, len(a))")


def test_a_students_file(verify):
    report = verify('''
        """Homework 3."""
        from __future__ import annotations
        import os, time, random
        import matplotlib.pyplot as plt
        from shapes import Comparable

        GAPS = [1]
        while GAPS[-1] < 20:
            GAPS.append(3 * GAPS[-1] + 1)
        GAPS.reverse()
        n = int(input("How many? "))
        arr = [random.random() for _ in range(n)]

        def is_sorted(arr):
            return all(x <= y for x, y in zip(arr, arr[1:]))

        def gap_sort(arr, gap=1):
            n = len(arr)
            for i in range(gap, n):
                while i >= gap and arr[i] < arr[i - gap]:
                    arr[i], arr[i - gap] = arr[i - gap], arr[i]
                    gap_sort.swaps += 1
                    i -= gap

        def shell_sort(arr: list[Comparable]) -> List[int]:
            """
            >>> shell_sort([2, 1])
            [1, 2]
            """
            arr = list(arr)
            for gap in GAPS:
                gap_sort(arr, gap)
                print("after gap", gap, arr * 100)
                time.sleep(1)
            return arr

        gap_sort.swaps = 0

        def time_sort(arr):
            shell_sort(arr)

        list = shell_sort(arr)
        range = max(arr) - min(arr)
        plt.plot(arr)
        open(os.devnull, "w").write("done")
        while True:
            pass

        if __name__ == "__main__":
            import doctest
            doctest.testmod()
            print(shell_sort(input().split()))
    ''')
    assert (report.verdict, report.function) == ("passed", "shell_sort")


def test_a_leetcode_answer_with_its_implied_imports(verify):
    report = verify("""
        class Solution:
            def sortArray(self, nums: List[int]) -> List[int]:
                random.shuffle(nums)
                return self.heapSort(nums)

            def heapSort(self, nums):
                heapify(nums)
                return [heapq.heappop(nums) for _ in range(len(nums))]

            def abandonedSort(self, nums):
                return nums
    """)
    assert (report.verdict, report.call) == ("passed", "Solution().sortArray(a)")


def test_a_missing_import_is_a_fault_anywhere_else(verify):
    report = verify("def sort(a):\n    random.shuffle(a)\n    a.sort()")
    assert "NameError at line 2" in report.failure.message


def test_a_broken_sort_is_not_mistaken_for_its_working_helper(verify):
    report = verify("""
        def small_sort(a): return sorted(a)
        def split(a): return small_sort(a[:2]), small_sort(a[2:])
        def hybrid_sort(a): return sum(split(a), [])
    """)
    assert (report.verdict, report.function) == ("refuted", "hybrid_sort")


def test_several_sorts_are_listed_and_one_can_be_named(verify):
    with pytest.raises(InputError, match="FILE:FUNCTION: up_sort, down_sort"):
        verify(TWO_SORTS)
    with pytest.raises(InputError, match="did you mean 'up_sort'"):
        verify(TWO_SORTS, function="upsort")
    assert verify(TWO_SORTS, function="down_sort").verdict == "refuted"
    assert verify(TWO_SORTS, function="down_sort(a)[::-1]").verdict == "passed"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("", "neither a Python function nor a network"),
        ("a = [2, 1]\nprint(sorted(a))", "no sort found"),
        ("def main():\n    pass", "no sort found"),
        ("def sort(a, canvas):\n    canvas.draw()\n    a.sort()", "cannot tell how to call sort"),
        ("n = int(input())\ndef sort(a): return sorted(a[:n])", "top-level code.*line 1: EOFError"),
        ("while True: n = 9\ndef sort(a): return sorted(a[:n])", "top-level code.*does not end"),
    ],
)
def test_files_with_nothing_to_verify(verify, source, reason):
    with pytest.raises(InputError, match=reason):
        verify(source)


@pytest.mark.parametrize(
    "rebinding", ["sorted = lambda a: a", "def spoil(f): return list\nmy_sort = spoil(my_sort)"]
)
def test_top_level_code_that_changes_the_sort_is_kept(verify, rebinding):
    assert verify(f"def my_sort(a): return sorted(a)\n{rebinding}").verdict == "refuted"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def total(xs): return sum(xs)", "no sort found.*FILE:FUNCTION: total"),
        ("def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)", "no sort found"),
        ("def flip(a): return a[::-1]", "no sort found.*--against"),
        ("def f(s): return s.title()", "does not take a list.*--against"),
        ("def merge(left, right): return [*left, *right]", "no sort found"),
        ("def argsort(a): return sorted(range(len(a)), key=lambda i: a[i])", "no sort found"),
        ("def topological_sort(graph): return list(graph.keys())", "no sort found"),
        ("def sort_list(head): return head and head.next", "does not take a list.*'next'"),
        ("def sort(a): return sorted(a[: int(input())])", "reads standard input"),
        ("def sort(a): return sorted(a, key=lambda w: w.lower())", "needs --elements strings"),
        ("def sort(a): print(sorted(a))", "only prints its result"),
        ("def sort(a): print(*sorted(a))", "only prints its result"),
        ("a = [2, 1]\ndef sort(lo, hi): a[lo:hi] = sorted(a[lo:hi])", "cannot tell how to call"),
    ],
)
def test_what_is_no_sort_of_a_list_is_rejected_and_not_refuted(verify, source, reason):
    with pytest.raises(InputError, match=reason):
        verify(source)


@pytest.mark.parametrize(
    ("source", "function"),
    [
        ("def bubble(a): pass", "bubble"),
        ("def sort(a): print(a)", "sort"),
        ("def zany_sort(a): return sorted(a)[:11]", "zany_sort"),
        ("def merge_sort(a): return merge_sort(a[len(a) // 2]) if len(a) > 1 else a", "merge_sort"),
        ("def merge_sort(a): return sorted(a[: len(a) / 2])", "merge_sort"),
        ("def sort(a):\n out = []\n for x in sorted(a): out += x\n return out", "sort"),
        ("def sort(a):\n out = []\n for x in sorted(a): out.push(x)\n return out", "sort"),
        ("def sort(a, lo=0, hi=-1): a[lo:hi] = sorted(a[lo:hi])", "sort"),
        ("def solve(a): return sorted(a)[1:]", "solve"),
        ("def qs(a, i, j): a[i:j] = sorted(a[i:j])\ndef run(a): qs(a, 1, len(a))", "run"),
    ],
)
def test_a_broken_sort_is_still_taken_for_one(verify, source, function):
    report = verify(source)
    assert (report.verdict, report.function) == ("refuted", function)


def test_a_function_that_is_named_is_judged_as_a_sort(verify):
    assert verify("def flip(a): return a[::-1]", function="flip").verdict == "refuted"


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("def order(a): return sorted(a)\ndef sort_and_say(a): print(order(a))", "order(a)"),
        ("def sort(a): return {'given': a, 'result': sorted(a)}", "sort(a)['result']"),
        ("def sort(a):\n a.sort()\n yield from a * 3", "sort(a)"),
        ("def sort(a): yield from (a[:], sorted(a))", "[a, *sort(a)][-1]"),
        ("import numpy as np\ndef sort(a): a.sort()", "sort(a)"),
        ("def sort(a, temp):\n temp[:] = sorted(a)\n a[:] = temp", "sort(a, [0] * len(a))"),
        ("def sort(a, draw, delay): draw(a.sort())", "sort(a, lambda *_, **__: None, 0)"),
        (
            "def sort(a):\n global calls\n calls += 1\n a.sort()\n"
            "if __name__ == '__main__':\n calls = 0\n sort(input())",
            "sort(a)",
        ),
        (
            "class Base:\n def sort(self, a): self.run(a)\n"
            " def run(self, a): raise NotImplementedError\n"
            "class Mine(Base):\n def run(self, a): a.sort()",
            "Mine().sort(a)",
        ),
        (
            "class S:\n def __init__(self, a): self.data = a[:]\n def sort(self): self.data.sort()",
            "((it := S(a)).sort() or it.data)",
        ),
    ],
)
def test_right_sorts_in_unusual_dress(verify, source, call):
    report = verify(source)
    assert (report.verdict, report.call) == ("passed", call)
    assert verify(source, function=call).verdict == "passed"


def test_a_result_that_is_thrown_away_is_pointed_out(verify):
    assert "leaves the one that it was given" in verify("def sort(a): a = sorted(a)").notes[0]


def test_naturals_are_suggested_only_if_they_would_help(verify):
    assert not verify("def sort(a): return sorted(x % 500 for x in a)").notes
    assert "naturals" in verify("def sort(a): return sorted(x % 5000 for x in a)").notes[0]


def test_a_dataclass_may_hold_the_list(verify):
    source = """
    from dataclasses import dataclass
    @dataclass
    class Sorter:
        data: list
        calls: int = 0
        def sort(self):
            self.data.sort()
    """
    report = verify(source)
    assert (report.verdict, report.call) == ("passed", "Sorter(a).sort()")


def test_a_coroutine_is_named_as_the_cause(verify):
    with pytest.raises(InputError, match="async def"):
        verify("async def sort(a): a.sort()")
