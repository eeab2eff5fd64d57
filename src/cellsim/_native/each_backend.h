/* Compile the header named by TEMPLATE once per instruction set, over vector.h. */
#include "backends.h"

#define BACKEND BACKEND_PORTABLE
#include "vector.h"
#include TEMPLATE
#undef BACKEND

#if defined(CELLSIM_X86)
#define BACKEND BACKEND_SSE2
#include "vector.h"
#include TEMPLATE
#undef BACKEND

#define BACKEND BACKEND_AVX2
#include "vector.h"
#include TEMPLATE
#undef BACKEND

#define BACKEND BACKEND_AVX512
#include "vector.h"
#include TEMPLATE
#undef BACKEND

#elif defined(CELLSIM_ARM)
#define BACKEND BACKEND_NEON
#include "vector.h"
#include TEMPLATE
#undef BACKEND
#endif
