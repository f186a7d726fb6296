/* Sort 9 values: size 25, depth 8.
   Define NETWORK_TYPE first to choose the type of the values. They must not be NaN. */
#ifndef NETWORK_TYPE
#define NETWORK_TYPE int
#endif

#define NETWORK_CX(x, y) { NETWORK_TYPE t = x < y ? x : y; y = y < x ? x : y; x = t; }

static inline void sort9(NETWORK_TYPE a[9])
{
    NETWORK_TYPE x0 = a[0], x1 = a[1], x2 = a[2], x3 = a[3], x4 = a[4], x5 = a[5], x6 = a[6],
        x7 = a[7], x8 = a[8];
    NETWORK_CX(x0, x8); NETWORK_CX(x1, x7); NETWORK_CX(x2, x6); NETWORK_CX(x3, x5);
    NETWORK_CX(x0, x1); NETWORK_CX(x2, x3); NETWORK_CX(x5, x6); NETWORK_CX(x7, x8);
    NETWORK_CX(x0, x2); NETWORK_CX(x1, x5); NETWORK_CX(x3, x7); NETWORK_CX(x6, x8);
    NETWORK_CX(x1, x4); NETWORK_CX(x2, x3); NETWORK_CX(x5, x7);
    NETWORK_CX(x1, x2); NETWORK_CX(x3, x4);
    NETWORK_CX(x0, x1); NETWORK_CX(x2, x3); NETWORK_CX(x4, x6);
    NETWORK_CX(x4, x5); NETWORK_CX(x6, x7);
    NETWORK_CX(x3, x4); NETWORK_CX(x5, x6); NETWORK_CX(x7, x8);
    a[0] = x0; a[1] = x1; a[2] = x2; a[3] = x3; a[4] = x4; a[5] = x5; a[6] = x6; a[7] = x7;
        a[8] = x8;
}

#undef NETWORK_CX
