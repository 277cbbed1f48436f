// Making, removing and listing folders.
#define CALL __simt_runtime_call<int>

__host__ int mkdir(const char *path, mode_t mode) { return CALL("mkdir", path, mode, &errno); }
__host__ int rmdir(const char *path) { return CALL("rmdir", path, &errno); }

enum { DT_UNKNOWN = 0, DT_FIFO = 1, DT_CHR = 2, DT_DIR = 4, DT_BLK = 6, DT_REG = 8, DT_LNK = 10, DT_SOCK = 12 };

struct dirent {
    unsigned long d_ino;
    off_t d_off;
    unsigned short d_reclen;
    unsigned char d_type;
    char d_name[256];
};

// The entries as they were when it was opened.
struct __simt_folder {
    dirent *entries;
    int count, next;
};
typedef __simt_folder DIR;

__host__ DIR *opendir(const char *path) {
    int room = CALL("list_folder", path, 0, 0, &errno);
    if (room < 0) return 0;
    DIR *folder = (DIR *)calloc(1, sizeof(DIR));
    folder->entries = (dirent *)malloc(room * sizeof(dirent));
    folder->count = min(room, CALL("list_folder", path, folder->entries, room, &errno));
    return folder;
}

__host__ dirent *readdir(DIR *folder) { return folder->next < folder->count ? folder->entries + folder->next++ : 0; }
__host__ int closedir(DIR *folder) { return free(folder->entries), free(folder), 0; }
