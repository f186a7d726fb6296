"""Files that hold more than a sort, or something that only resembles one."""

from textwrap import dedent

import pytest

from synth import InputError

pytestmark = pytest.mark.usefixtures("fewer_lists")

INSERTION = """
def insertion_sort(items):
    for i in range(1, len(items)):
        while i and items[i] < items[i - 1]:
            items[i], items[i - 1] = items[i - 1], items[i]
            i -= 1
    return items
"""
WRAPPERS = [
    "def sort_string(s): return ''.join(insertion_sort(list(s)))",
    "def string_sort(s): return ''.join(insertion_sort(list(s)))",
    "def sort_by_age(people): return insertion_sort([(p['age'], p['name']) for p in people])",
    "def sort_by_age(people): return [p for _, p in insertion_sort([(p.age, p) for p in people])]",
    "def sort_descending(a): return insertion_sort(a)[::-1]",
    "def reverse_sort(a): insertion_sort(a); a.reverse()",
    "def sort_unique(a): return insertion_sort(list(set(a)))",
    "def sort_by_abs(a): return [x for _, x in insertion_sort([(abs(x), x) for x in a])]",
    "def sort_rows(matrix): return [insertion_sort(row) for row in matrix]",
    "def sort_file(path): return insertion_sort(open(path).readlines())",
    "def sort_names(names): return insertion_sort(list(names))",
    "def sort_scores(s): return insertion_sort(s) if s else 1 / 0",
    "def median(a): return insertion_sort(a)[len(a) // 2]",
    "def smallest(a, k=3): return insertion_sort(a)[:k]",
    "def sorted_squares(a): return insertion_sort([x * x for x in a])",
]
LOOKALIKES = {
    "partition": """
        def partition(arr, low, high):
            i = low
            for j in range(low, high):
                if arr[j] <= arr[high]:
                    arr[i], arr[j] = arr[j], arr[i]
                    i += 1
            arr[i], arr[high] = arr[high], arr[i]
            return i
    """,
    "next_permutation": """
        def next_permutation(nums):
            i = j = len(nums) - 1
            while i > 0 and nums[i - 1] >= nums[i]:
                i -= 1
            if i > 0:
                while nums[j] <= nums[i - 1]:
                    j -= 1
                nums[i - 1], nums[j] = nums[j], nums[i - 1]
            nums[i:] = nums[i:][::-1]
    """,
    "sortColors": """
        class Solution:
            def sortColors(self, nums: List[int]) -> None:
                nums[:] = [c for c in range(3) for _ in range(nums.count(c))]
    """,
    "bucket_sort": """
        def bucket_sort(arr):
            buckets = [[] for _ in arr]
            for x in arr:
                buckets[int(len(arr) * x)].append(x)
            return [x for bucket in buckets for x in sorted(bucket)]
    """,
    "selection": "def selection(population): return population[: len(population) // 2]",
    "heap_sort": "def heap_sort(staff): staff.sort(key=lambda p: (-p.salary, p.name.lower()))",
    "quick_sort": "def quick_sort(pairs): return sorted((b, a) for a, b in pairs)",
    "merge_sort": "def merge_sort(words): return sorted(words, key=len)",
    "sort_indices": "def sort_indices(a): return sorted(range(len(a)), key=lambda i: a[i])",
    "index_sort": "def index_sort(a): return sorted(range(len(a)), key=lambda i: a[i])",
    "frequencySort": "def frequencySort(a): return sorted(a, key=lambda x: (a.count(x), x))",
    "sort_012": "def sort_012(a): return [0] * a.count(0) + [1] * a.count(1) + [2] * a.count(2)",
    "sort_binary_array": "def sort_binary_array(a): return [0] * a.count(0) + [1] * a.count(1)",
    "sortArrayByParity": "def sortArrayByParity(a): return sorted(a, key=lambda x: x % 2)",
    "remove_duplicates": "def remove_duplicates(a): return sorted(set(a))",
    "median": "def median(a):\n a.sort()\n return a[len(a) // 2]",
    "heapify": "import heapq\ndef heapify(a): heapq.heapify(a)",
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_with_another_job_does_not_stand_for_the_sort(verify, wrapper):
    broken = verify(INSERTION.replace("range(1,", "range(2,") + wrapper)
    assert (broken.verdict, broken.function) == ("refuted", "insertion_sort")


def test_a_sort_passes_beside_its_wrappers_which_are_named(verify):
    report = verify(INSERTION + "\n".join(WRAPPERS))
    assert (report.verdict, report.function) == ("passed", "insertion_sort")
    assert report.notes[0].startswith("Not checked: sort_string, string_sort, sort_by_age")


@pytest.mark.parametrize("name", LOOKALIKES)
def test_a_right_function_with_another_job_gets_no_verdict(verify, name):
    with pytest.raises(InputError, match=f"{name}.*synth verify .*FILE:.*{name}"):
        verify(LOOKALIKES[name])


@pytest.mark.parametrize("name", ["zany_sort", "merge_sort_with_cutoff"])
def test_a_sort_of_an_unknown_kind_does_not_pass_through_its_helper(verify, name):
    with pytest.raises(InputError, match=f"{name} may not be meant.*candidates: insertion_sort"):
        verify(INSERTION + f"def {name}(a): return insertion_sort(a[:3]) + a[3:]")


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("import os, sys\ndef tidy_up(a): return sorted(a)", "tidy_up(a)"),
        ("import os\ndef sort(a): return sorted(a)", "sort(a)"),
        ("def sort(a, lo=0, hi=0): a[lo:hi+1] = sorted(a[lo:hi+1])", "sort(a, hi=len(a) - 1)"),
        ("def sort(a, n=0): a[:n] = sorted(a[:n])", "sort(a, n=len(a))"),
        ("def sort(a, lo=0, hi=0): a[lo:] = sorted(a[lo:hi or len(a)])", "sort(a)"),
        ("def sort(a=None): a.sort()", "sort(a)"),
        (
            "from functools import cmp_to_key\ndef sort(a, cmp): a.sort(key=cmp_to_key(cmp))",
            "sort(a, lambda x, y: (x > y) - (x < y))",
        ),
        (
            "class Sorter:\n def __init__(self, data): self.data = data\n"
            " def sort(self, arr): return sorted(arr)",
            "Sorter(a).sort(a)",
        ),
        (
            "class Sorter:\n def __init__(self, data): self.data = data\n"
            " def sort(self, lo, hi): self.data[lo:hi] = sorted(self.data[lo:hi])",
            "Sorter(a).sort(0, len(a))",
        ),
        (
            "class S:\n def __init__(self, data=None): self.data = data or []\n"
            " def sort(self): self.data.sort()",
            "S(data=a).sort()",
        ),
        (dedent(LOOKALIKES["partition"]) + INSERTION, "insertion_sort(a)"),
    ],
)
def test_the_call_that_is_found(verify, source, call):
    report = verify(source)
    assert (report.verdict, report.call) == ("passed", call)


def test_one_list_that_comes_out_descending_by_luck_is_no_sign_of_a_direction(verify):
    with pytest.raises(InputError, match="no sort found"):
        verify("def sortArrayByParity(a): return sorted(a, key=lambda x: x % 2)")
