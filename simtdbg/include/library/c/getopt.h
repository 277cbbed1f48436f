// Command-line options, as in glibc: operands may come first, and end up after the options.
char *optarg;
int optind = 1;
int opterr = 1;
int optopt = '?';

struct option {
    const char *name;
    int has_arg;
    int *flag;
    int val;
};

char *__simt_option_letters;  // what is left of a word such as "-abc"
int __simt_operands_passed;   // how many operands lie just before `optind`

// Consumes the word at `optind`, and moves it in front of the operands passed so far.
__host__ char *__simt_take_word(char **words) {
    char *word = words[optind];
    char **operands = words + optind - __simt_operands_passed;
    memmove(operands + 1, operands, __simt_operands_passed * sizeof(char *));
    *operands = word;
    optind++;
    return word;
}

// Reports a wrong option, unless the program asked for silence, and gives `result`.
__host__ int __simt_bad_option(char **words, const char *letters, const char *message, const char *name,
                               int result) {
    if (opterr && *letters != ':') fprintf(stderr, message, words[0], name);
    return *letters == ':' ? result : '?';
}

__host__ int __simt_short_option(int count, char **words, const char *letters) {
    char name[2] = {*__simt_option_letters++, 0};
    const char *known = name[0] == ':' ? 0 : strchr(letters, name[0]);
    bool takes_value = known && known[1] == ':';
    if (takes_value && *__simt_option_letters) optarg = __simt_option_letters;
    if (takes_value || !*__simt_option_letters) {
        __simt_option_letters = 0;
        __simt_take_word(words);
    }
    bool lacks_value = takes_value && !optarg && known[2] != ':';
    if (lacks_value && optind < count) {
        optarg = __simt_take_word(words);
    } else if (lacks_value || !known) {
        optopt = name[0];
        if (!known) return __simt_bad_option(words, letters, "%s: invalid option -- '%s'\n", name, '?');
        return __simt_bad_option(words, letters, "%s: option requires an argument -- '%s'\n", name, ':');
    }
    return name[0];
}

// The option with this name, or the only one that it abbreviates.
__host__ const option *__simt_find_option(const option *options, const char *name, size_t length) {
    const option *found = 0;
    int matches = 0;
    for (; options->name; options++) {
        if (strncmp(options->name, name, length)) continue;
        if (!options->name[length]) return options;
        found = options;
        matches++;
    }
    return matches == 1 ? found : 0;
}

__host__ int __simt_long_option(int count, char **words, const char *letters, const option *options,
                                int *index) {
    char *name = __simt_take_word(words) + 2;
    size_t length = strcspn(name, "=");
    const option *found = __simt_find_option(options, name, length);
    if (!found) {
        optopt = 0;
        return __simt_bad_option(words, letters, "%s: unrecognized option '--%s'\n", name, '?');
    }
    if (name[length] ? found->has_arg == 0 : found->has_arg == 1 && optind == count) {
        optopt = found->val;
        if (name[length])
            return __simt_bad_option(words, letters, "%s: option '--%s' doesn't allow an argument\n",
                                     found->name, '?');
        return __simt_bad_option(words, letters, "%s: option '--%s' requires an argument\n", found->name,
                                 ':');
    }
    if (name[length]) optarg = name + length + 1;
    else if (found->has_arg == 1) optarg = __simt_take_word(words);
    if (index) *index = found - options;
    if (!found->flag) return found->val;
    *found->flag = found->val;
    return 0;
}

__host__ int getopt_long(int count, char *const *arguments, const char *letters, const option *options,
                         int *index) {
    char **words = (char **)arguments;
    char order = *letters == '+' || *letters == '-' ? *letters++ : 0;
    optarg = 0;
    if (optind == 0) {
        optind = 1;
        __simt_option_letters = 0;
        __simt_operands_passed = 0;
    }
    if (__simt_option_letters) return __simt_short_option(count, words, letters);

    for (; optind < count; optind++, __simt_operands_passed++) {
        char *word = words[optind];
        if (!strcmp(word, "--")) {
            __simt_take_word(words);
            break;
        }
        if (word[0] == '-' && word[1]) {
            if (options && word[1] == '-') return __simt_long_option(count, words, letters, options, index);
            __simt_option_letters = word + 1;
            return __simt_short_option(count, words, letters);
        }
        if (order == '+') break;
        if (order == '-') {
            optarg = __simt_take_word(words);
            return 1;
        }
    }
    optind -= __simt_operands_passed;
    __simt_operands_passed = 0;
    return -1;
}

__host__ int getopt(int count, char *const *arguments, const char *letters) {
    return getopt_long(count, arguments, letters, 0, 0);
}
