#include <stdint.h>
#include <stdlib.h>
#define nvJitLink_INCLUDED
