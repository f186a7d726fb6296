def sort(a):
    n = len(a)
    i = 0
    j = 0
    k = 0
    if 0 <= j - i < n and 0 <= k - i < n and a[j - i] < a[k - i]:
        for j in range(n):
            if 0 <= j - i < n and 0 <= k + 1 < n and a[j - i] < a[k + 1]:
                for j in range(n):
                    j = n
                    while j > 1:
                        j = j // 2 | 1
                        for j in range(n):
                            a[i + 1], a[j - k] = a[j - k], a[i + 1]
                            if 0 <= i - j < n and 0 <= k < n and a[i - j] < a[k]:
                                pass
    return a
