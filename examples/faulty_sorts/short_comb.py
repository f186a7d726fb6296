def comb_sort(a):
    gap = int(len(a) / 1.3)
    while gap > 0:
        for i in range(len(a) - gap):
            if a[i + gap] < a[i]:
                a[i], a[i + gap] = a[i + gap], a[i]
        gap = int(gap / 1.3)
