// runtime/libraries/mpi/ reads these numbers and comments.
#include <stddef.h>
#include <stdint.h>
#define MPI_INCLUDED
#define MPI_VERSION 3
#define MPI_SUBVERSION 1
#define MPI_MAX_PROCESSOR_NAME 128
#define MPI_MAX_ERROR_STRING 512

#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)-1L)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_PROC_NULL (-1)
#define MPI_ANY_SOURCE (-2)
#define MPI_ANY_TAG (-1)
#define MPI_UNDEFINED (-32766)
#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3
#define MPI_COMM_TYPE_SHARED 1
#define MPI_ORDER_C 56
#define MPI_ORDER_FORTRAN 57

#define MPI_SUCCESS 0  // no error
#define MPI_ERR_BUFFER 1  // invalid buffer pointer
#define MPI_ERR_COUNT 2  // invalid count
#define MPI_ERR_TYPE 3  // invalid datatype
#define MPI_ERR_TAG 4  // invalid tag
#define MPI_ERR_COMM 5  // invalid communicator
#define MPI_ERR_RANK 6  // invalid rank
#define MPI_ERR_ROOT 7  // invalid root
#define MPI_ERR_OP 9  // invalid operation
#define MPI_ERR_TOPOLOGY 10  // invalid topology
#define MPI_ERR_DIMS 11  // invalid dimensions
#define MPI_ERR_ARG 12  // invalid argument
#define MPI_ERR_UNKNOWN 13  // unknown error
#define MPI_ERR_TRUNCATE 14  // message truncated
#define MPI_ERR_OTHER 15  // other error
#define MPI_ERR_INTERN 16  // internal error
#define MPI_ERR_REQUEST 19  // invalid request

#define MPI_COMM_NULL 0x4000000
#define MPI_COMM_WORLD 0x44000000
#define MPI_COMM_SELF 0x44000001
#define MPI_REQUEST_NULL 0x2c000000
#define MPI_INFO_NULL 0x1c000000
#define MPI_ERRORS_ARE_FATAL 0x54000000
#define MPI_ERRORS_RETURN 0x54000001

// Each operation, with the kinds of datatype that it takes.
#define MPI_OP_NULL 0x18000000
#define MPI_MAX 0x58000001  // integer float
#define MPI_MIN 0x58000002  // integer float
#define MPI_SUM 0x58000003  // integer float complex
#define MPI_PROD 0x58000004  // integer float complex
#define MPI_LAND 0x58000005  // integer logical
#define MPI_BAND 0x58000006  // integer byte
#define MPI_LOR 0x58000007  // integer logical
#define MPI_BOR 0x58000008  // integer byte
#define MPI_LXOR 0x58000009  // integer logical
#define MPI_BXOR 0x5800000a  // integer byte
#define MPI_MINLOC 0x5800000b  // pair
#define MPI_MAXLOC 0x5800000c  // pair

// Each datatype, with its kind and the sizes of its members.
#define MPI_DATATYPE_NULL 0xc000000
#define MPI_CHAR 0x4c000001  // integer 1
#define MPI_SIGNED_CHAR 0x4c000002  // integer 1
#define MPI_UNSIGNED_CHAR 0x4c000003  // integer 1
#define MPI_INT8_T 0x4c000004  // integer 1
#define MPI_UINT8_T 0x4c000005  // integer 1
#define MPI_SHORT 0x4c000006  // integer 2
#define MPI_UNSIGNED_SHORT 0x4c000007  // integer 2
#define MPI_INT16_T 0x4c000008  // integer 2
#define MPI_UINT16_T 0x4c000009  // integer 2
#define MPI_INT 0x4c00000a  // integer 4
#define MPI_UNSIGNED 0x4c00000b  // integer 4
#define MPI_INT32_T 0x4c00000c  // integer 4
#define MPI_UINT32_T 0x4c00000d  // integer 4
#define MPI_LONG 0x4c00000e  // integer 8
#define MPI_UNSIGNED_LONG 0x4c00000f  // integer 8
#define MPI_LONG_LONG 0x4c000010  // integer 8
#define MPI_UNSIGNED_LONG_LONG 0x4c000011  // integer 8
#define MPI_INT64_T 0x4c000012  // integer 8
#define MPI_UINT64_T 0x4c000013  // integer 8
#define MPI_AINT 0x4c000014  // integer 8
#define MPI_OFFSET 0x4c000015  // integer 8
#define MPI_COUNT 0x4c000016  // integer 8
#define MPI_FLOAT 0x4c000017  // float 4
#define MPI_DOUBLE 0x4c000018  // float 8
#define MPI_LONG_DOUBLE 0x4c000019  // float 16
#define MPI_BYTE 0x4c00001a  // byte 1
#define MPI_C_BOOL 0x4c00001b  // logical 1
#define MPI_CXX_BOOL 0x4c00001c  // logical 1
#define MPI_COMPLEX 0x4c00001d  // complex 4 4
#define MPI_C_FLOAT_COMPLEX 0x4c00001e  // complex 4 4
#define MPI_CXX_FLOAT_COMPLEX 0x4c00001f  // complex 4 4
#define MPI_DOUBLE_COMPLEX 0x4c000020  // complex 8 8
#define MPI_C_DOUBLE_COMPLEX 0x4c000021  // complex 8 8
#define MPI_CXX_DOUBLE_COMPLEX 0x4c000022  // complex 8 8
#define MPI_2INT 0x4c000023  // pair 4 4
#define MPI_SHORT_INT 0x4c000024  // pair 2 4
#define MPI_LONG_INT 0x4c000025  // pair 8 4
#define MPI_FLOAT_INT 0x4c000026  // pair 4 4
#define MPI_DOUBLE_INT 0x4c000027  // pair 8 4
#define MPI_LONG_LONG_INT MPI_LONG_LONG
#define MPI_C_COMPLEX MPI_C_FLOAT_COMPLEX
