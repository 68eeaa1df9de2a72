#include "random_splits.h"

#include "random_splits_deep.h"
#include "random_splits_oblivious.h"
