MIN_RUN = 32


def run_merge_sort(a):
    """In the manner of Timsort: find the runs that are there, lengthen short ones, and merge."""
    starts = []
    start = 0
    while start < len(a):
        natural_end = find_run(a, start)
        end = max(natural_end, min(start + MIN_RUN, len(a)))
        extend_run(a, start, natural_end, end)
        starts.append(start)
        # Merging while a run is not much longer than the next keeps the merges balanced.
        while len(starts) > 1 and (
            end == len(a) or starts[-1] - starts[-2] < 2 * (end - starts[-1])
        ):
            middle = starts.pop()
            merge(a, starts[-1], middle, end)
        start = end
    return a


def find_run(a, start):
    """Where the run from `start` ends. A strictly descending run is turned round."""
    end = start + 1
    if end < len(a) and a[end] < a[start]:
        while end < len(a) and a[end] < a[end - 1]:
            end += 1
        a[start:end] = a[start:end][::-1]
    else:
        while end < len(a) and a[end - 1] <= a[end]:
            end += 1
    return end


def extend_run(a, start, sorted_end, end):
    """Binary insertion."""
    for i in range(sorted_end, end):
        value = a[i]
        lo, hi = start, i
        while lo < hi:
            middle = (lo + hi) // 2
            if value < a[middle]:
                hi = middle
            else:
                lo = middle + 1
        a[lo + 1 : i + 1] = a[lo:i]
        a[lo] = value


def merge(a, start, middle, end):
    left = a[start:middle]
    i, j, k = 0, middle, start
    while i < len(left):
        if j < end and a[j] < left[i]:
            a[k] = a[j]
            j += 1
        else:
            a[k] = left[i]
            i += 1
        k += 1
