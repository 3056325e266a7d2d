/* One turn of each_path.h. */
#include "vec.h"

#include PGR_BODY

#undef VEC_BYTES
#undef PGR_FEATURES
#undef PGR_ON
#undef PGR_PATH
