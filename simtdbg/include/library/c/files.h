// Streams. A `FILE *` is a handle, one more than its descriptor; the runtime holds what it stands for.
#define EOF (-1)

struct _IO_FILE {};
typedef _IO_FILE FILE;
typedef long fpos_t;

FILE *stdin = (FILE *)1;
FILE *stdout = (FILE *)2;
FILE *stderr = (FILE *)3;

__host__ FILE *freopen(const char *path, const char *mode, FILE *file) {
    __simt_close_window();
    return __simt_runtime_call<FILE *>("fopen", path, mode, file, &errno);
}

__host__ FILE *fopen(const char *path, const char *mode) { return freopen(path, mode, 0); }
__host__ int fclose(FILE *file) { return __simt_runtime_call<int>("fclose", __simt_settled(file)); }
__host__ int setvbuf(FILE *, char *, int, size_t) { return 0; }
__host__ void setbuf(FILE *, char *) {}
__host__ void setlinebuf(FILE *) {}
__host__ int fileno(FILE *file) { return (int)(long)file - 1; }
__host__ int isatty(int) { return 0; }

// The window stays with the stream, or each flushed line would cost two calls to the runtime.
__host__ int fflush(FILE *file) {
    FILE *writing = __simt_writing;
    __simt_settled(file ? file : writing);
    __simt_writing = writing;
    return 0;
}

__host__ size_t fwrite(const void *from, size_t size, size_t count, FILE *file) {
    return size && count ? __simt_write(file, from, size * count) / size : 0;
}

__host__ size_t fread(void *to, size_t size, size_t count, FILE *file) {
    return size && count ? __simt_read(file, to, size * count) / size : 0;
}

__host__ int fputc(int c, FILE *file) {
    unsigned char byte = c;
    return __simt_write(file, &byte, 1) ? byte : EOF;
}

__host__ int putc(int c, FILE *file) { return fputc(c, file); }
__host__ int putchar(int c) { return fputc(c, stdout); }
__host__ int fputs(const char *text, FILE *file) { return fprintf(file, "%s", text) < 0 ? EOF : 1; }
__host__ int puts(const char *text) { return fprintf(stdout, "%s\n", text); }

__host__ int getc(FILE *file) { return fgetc(file); }
__host__ int getchar() { return fgetc(stdin); }

// Reads up to and including `delimiter`, but at most `most` bytes, and gives their count.
__host__ size_t __simt_read_until(FILE *file, char *to, size_t most, int delimiter) {
    return __simt_runtime_call<size_t>("read_until", __simt_settled(file), to, most, delimiter);
}

__host__ char *fgets(char *to, int room, FILE *file) {
    if (room < 1) return 0;
    size_t length = __simt_read_until(file, to, room - 1, '\n');
    if (length == 0 && room > 1) return 0;
    to[length] = 0;
    return to;
}

__host__ ssize_t getdelim(char **line, size_t *room, int delimiter, FILE *file) {
    if (!*line) *room = 0;
    size_t length = 0, got;
    do {
        if (length + 1 >= *room) {
            *room = *room < 60 ? 120 : 2 * *room;
            *line = (char *)realloc(*line, *room);
        }
        got = __simt_read_until(file, *line + length, *room - length - 1, delimiter);
        length += got;
    } while (got && (*line)[length - 1] != (char)delimiter);
    if (!length) return -1;
    (*line)[length] = 0;
    return length;
}

__host__ ssize_t getline(char **line, size_t *room, FILE *file) { return getdelim(line, room, '\n', file); }

__host__ int fseek(FILE *file, long offset, int origin) {
    return __simt_runtime_call<int>("fseek", __simt_settled(file), offset, origin, &errno);
}

__host__ long ftell(FILE *file) { return __simt_runtime_call<long>("ftell", __simt_settled(file)); }
__host__ int fseeko(FILE *file, off_t offset, int origin) { return fseek(file, offset, origin); }
__host__ off_t ftello(FILE *file) { return ftell(file); }
__host__ int fgetpos(FILE *file, fpos_t *position) { return (*position = ftell(file)) < 0 ? -1 : 0; }
__host__ int fsetpos(FILE *file, const fpos_t *position) { return fseek(file, *position, 0); }

__host__ int feof(FILE *file) {
    return !__simt_at_hand(file, 0) && __simt_runtime_call<int>("feof", __simt_settled(file));
}
__host__ int ferror(FILE *file) { return __simt_runtime_call<int>("ferror", __simt_settled(file)); }
__host__ void clearerr(FILE *file) { __simt_runtime_call<void>("clearerr", __simt_settled(file)); }

__host__ void rewind(FILE *file) {
    fseek(file, 0, 0);
    clearerr(file);
}

__host__ int unlink(const char *path) {
    __simt_close_window();
    return __simt_runtime_call<int>("remove", path, &errno);
}

__host__ int remove(const char *path) { return !unlink(path) ? 0 : errno == 21 /* EISDIR */ ? rmdir(path) : -1; }
__host__ int access(const char *path, int mode) { return __simt_runtime_call<int>("access", path, mode, &errno); }

namespace std {
using ::FILE;
using ::clearerr;
using ::fclose;
using ::feof;
using ::ferror;
using ::fflush;
using ::fgetc;
using ::fgets;
using ::fopen;
using ::fputc;
using ::fputs;
using ::fread;
using ::freopen;
using ::fseek;
using ::ftell;
using ::fwrite;
using ::getc;
using ::getchar;
using ::putc;
using ::putchar;
using ::puts;
using ::remove;
using ::rewind;
using ::setbuf;
using ::setvbuf;
using ::ungetc;
}
