def insertion_sort(a):
    for i in range(1, len(a)):
        while i > 0 and float(a[i]) < float(a[i - 1]):
            a[i - 1], a[i] = a[i], a[i - 1]
            i -= 1
