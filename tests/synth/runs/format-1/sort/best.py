def sort(a):
    n = len(a)
    for i in range(n):
        for j in range(n):
            if a[i] < a[j]:
                a[i], a[j] = a[j], a[i]
    return a
