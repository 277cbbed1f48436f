// A call to the runtime costs as much as thousands of instructions. So the stream last used for small
// transfers gets a window here: bytes written but not yet handed over, or handed here but not yet consumed.
// The console's output never waits in it.
#define WINDOW 4096
#define SMALL 256

FILE *__simt_writing;
FILE *__simt_reading;
size_t __simt_window_used;
size_t __simt_window_filled;
unsigned char __simt_window[WINDOW];
bool __simt_closes_at_exit;

__host__ void __simt_close_window() {
    if (__simt_writing) __simt_runtime_call<void>("fwrite", __simt_writing, +__simt_window, __simt_window_used);
    if (__simt_reading) __simt_runtime_call<void>("consume", __simt_reading, __simt_window_used);
    __simt_writing = __simt_reading = 0;
    __simt_window_used = 0;
}

// Brings the runtime's record of a stream up to date.
__host__ FILE *__simt_settled(FILE *file) {
    if (file == __simt_writing || file == __simt_reading) __simt_close_window();
    return file;
}

__host__ void __simt_close_window_at_exit(void *) {
    __simt_close_window();
    __simt_closes_at_exit = false;
}

__host__ size_t __simt_write(FILE *file, const void *from, size_t bytes) {
    if (file && file == __simt_writing && bytes <= WINDOW - __simt_window_used) {
        memcpy(__simt_window + __simt_window_used, from, bytes);
        __simt_window_used += bytes;
        return bytes;
    }
    size_t written = __simt_runtime_call<size_t>("fwrite", __simt_settled(file), from, bytes);
    if (written && bytes < SMALL && fileno(file) > 2) {
        __simt_close_window();
        __simt_writing = file;
        if (!__simt_closes_at_exit) __cxa_atexit(__simt_close_window_at_exit, 0, 0);
        __simt_closes_at_exit = true;
    }
    return written;
}

// Whether the window holds that many unread bytes of the stream.
__host__ bool __simt_at_hand(FILE *file, size_t bytes) {
    return file && file == __simt_reading && bytes <= __simt_window_filled - __simt_window_used;
}

__host__ bool __simt_look_ahead(FILE *file, size_t bytes) {
    __simt_close_window();
    __simt_window_filled = __simt_runtime_call<size_t>("look_ahead", file, +__simt_window, WINDOW);
    if (__simt_window_filled) __simt_reading = file;
    return __simt_at_hand(file, bytes);
}

__host__ size_t __simt_read(FILE *file, void *to, size_t bytes) {
    if (!__simt_at_hand(file, bytes) && !(bytes < SMALL && __simt_look_ahead(file, bytes)))
        return __simt_runtime_call<size_t>("fread", __simt_settled(file), to, bytes);
    memcpy(to, __simt_window + __simt_window_used, bytes);
    __simt_window_used += bytes;
    return bytes;
}

__host__ int fgetc(FILE *file) {
    return __simt_at_hand(file, 1) || __simt_look_ahead(file, 1) ? __simt_window[__simt_window_used++] : -1;
}

__host__ int ungetc(int c, FILE *file) {
    if (c == -1) return c;
    if (__simt_at_hand(file, 0) && __simt_window_used && __simt_window[__simt_window_used - 1] == (c & 255))
        return __simt_window[--__simt_window_used];
    return __simt_runtime_call<int>("ungetc", __simt_settled(file), c);
}
