#include <cublas_v2.h>
#include <cusolver_common.h>
#include <stdio.h>
#define CUSOLVERDN_H_
