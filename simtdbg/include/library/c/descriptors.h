// Files by descriptor, over the same streams as `FILE`, and anonymous memory maps.
#define STREAM(descriptor) ((FILE *)(descriptor + 1L))
#define CHECKED(value) (descriptor < 0 ? (errno = 9 /* EBADF */, -1) : value)

enum { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT = 64, O_EXCL = 128, O_TRUNC = 512, O_APPEND = 1024 };
enum { S_IXOTH = 01, S_IWOTH = 02, S_IROTH = 04, S_IRWXO = 07, S_IXGRP = 010, S_IWGRP = 020, S_IRGRP = 040, S_IRWXG = 070 };
enum { S_IXUSR = 0100, S_IWUSR = 0200, S_IRUSR = 0400, S_IRWXU = 0700, ACCESSPERMS = 0777 };

__host__ int open(const char *path, int flags, mode_t = 0) {
    bool exists = access(path, 0) == 0, reads_only = (flags & 3) == O_RDONLY;
    const char *mode = reads_only ? "r" : flags & O_APPEND ? "a+" : "r+";
    if (!exists && !(flags & O_CREAT)) return -1;
    if (!exists || flags & (O_TRUNC | O_EXCL)) {
        FILE *fresh = fopen(path, flags & O_EXCL ? "wx" : "w");
        if (!fresh) return -1;
        fclose(fresh);
    }
    return fileno(fopen(path, mode));
}

__host__ int close(int descriptor) { return CHECKED(fclose(STREAM(descriptor))); }
__host__ FILE *fdopen(int descriptor, const char *) { return STREAM(descriptor); }
__host__ ssize_t read(int descriptor, void *to, size_t bytes) {
    return CHECKED(fread(to, 1, bytes, STREAM(descriptor)));
}

__host__ ssize_t write(int descriptor, const void *from, size_t bytes) {
    return CHECKED(bytes && !fwrite(from, 1, bytes, STREAM(descriptor)) ? -1 : (fflush(0), bytes));
}

__host__ off_t lseek(int descriptor, off_t offset, int origin) {
    return CHECKED(fseek(STREAM(descriptor), offset, origin) ? -1 : ftell(STREAM(descriptor)));
}

enum { S_IFDIR = 040000, S_IFREG = 0100000, S_IFMT = 0170000 };

struct stat {
    mode_t st_mode;  // the kind of file, without its permissions
    off_t st_size;
};

__host__ bool S_ISDIR(mode_t mode) { return (mode & S_IFMT) == S_IFDIR; }
__host__ bool S_ISREG(mode_t mode) { return (mode & S_IFMT) == S_IFREG; }

__host__ int fstat(int descriptor, struct stat *facts) {
    off_t position = lseek(descriptor, 0, 1 /* SEEK_CUR */);
    if (position < 0) return -1;
    *facts = {S_IFREG, lseek(descriptor, 0, 2 /* SEEK_END */)};
    return lseek(descriptor, position, 0), 0;
}

__host__ int stat(const char *path, struct stat *facts) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor >= 0) return fstat(descriptor, facts), close(descriptor);
    if (errno != 21 /* EISDIR */) return -1;
    return *facts = {S_IFDIR, 4096}, 0;
}

enum { PROT_NONE, PROT_READ, PROT_WRITE };
enum { MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_ANONYMOUS = 32, MAP_ANON = 32 };
void *const MAP_FAILED = (void *)-1L;

__host__ void *mmap(void *place, size_t bytes, int, int flags, int, off_t) {
    if (place || !(flags & MAP_ANONYMOUS))
        __simt_runtime_call<void>("refuse", "an mmap of a file, or at a given address");
    void *block = calloc((bytes + 4095) / 4096, 4096);
    return block ? block : MAP_FAILED;
}

__host__ int munmap(void *block, size_t) { return free(block), 0; }
__host__ int getpagesize() { return 4096; }
