#include <inttypes.h>
#include <library_types.h>
#define CUSOLVER_COMMON_H_
#define CUSOLVER_VER_MAJOR 11
#define CUSOLVER_VER_MINOR 7
#define CUSOLVER_VER_PATCH 2
#define CUSOLVER_VERSION 11702
#define CUSOLVERAPI
