/* Exact neighbour search in the tree that kdtree.pyx lays out. */
#include "dispatch.h"

enum { LEAF = 16, FAN = 8, MOST_LEVELS = 24 };
enum { EUCLIDEAN, MANHATTAN, MAXIMUM, HAMMING };

typedef struct {
    ptrdiff_t count, dim;
    int norm, levels;
    const double *leaves;      /* [leaf][dim][LEAF] */
    const int64_t *rows;       /* [leaf][LEAF] */
    const int64_t *stamps;     /* [leaf][LEAF]: what a query's window is compared with */
    const double *boxes;       /* [node][dim][low, high][FAN] */
    const int64_t *first_rows; /* [node][FAN]: the least row under each child */
    ptrdiff_t first_node[MOST_LEVELS], children[MOST_LEVELS]; /* of each level; level 0 has leaves as children */
} Tree;

typedef struct {
    ptrdiff_t count;
    const int64_t *chosen;  /* [count]: the queries to answer, as rows of the arrays below and of the results */
    const double *points;   /* [query][dim] */
    const int64_t *windows; /* [query][first, last] stamps to leave out, or NULL */
} Queries;

/* Those that return an int give -1 if memory ran out. */
ET_DECLARE(void, find_leaves, (const Tree *, const Queries *, int64_t *leaves));
ET_DECLARE(int, find_nearest, (const Tree *, const Queries *, ptrdiff_t k, int64_t *rows, double *distances));
ET_DECLARE(void, count_within, (const Tree *, const Queries *, const double *radii, ptrdiff_t n_radii, int64_t *counts));
ET_DECLARE(int, list_within, (const Tree *, const Queries *, const double *radii, const int64_t *starts, int64_t *rows,
                              double *distances));
