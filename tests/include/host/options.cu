// getopt and getopt_long, and calendars.
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int verbose;

void parse(const char *command, const char *letters) {
    static const struct option options[] = {
        {"size", required_argument, NULL, 's'}, {"silent", no_argument, NULL, 'q'},
        {"verbose", no_argument, &verbose, 7},  {"level", optional_argument, NULL, 'l'}, {NULL, 0, NULL, 0}};
    char text[100], *words[20];
    int count = 0, letter;
    for (char *word = strtok(strcpy(text, command), " "); word; word = strtok(NULL, " ")) words[count++] = word;
    words[count] = NULL;
    optind = opterr = 0;
    while ((letter = getopt_long(count, words, letters, options, NULL)) != -1)
        printf("%d=%s ", letter, optarg ? optarg : "");
    printf("%d |", verbose);
    for (int i = optind; i < count; i++) printf(" %s", words[i]);
    printf("\n");
}

int main() {
    parse("p -ab -n 5 -n6 -x file", "abn:");
    parse("p one -a two -n 5 three -- -b four", "abn:");
    parse("p one -a", "+a");
    parse("p one -a - two", "-a");
    parse("p -o -ofast -an", ":ao::n:");
    parse("p in --size 3 --siz=4 --si --verb --level --level=2 --silent=1 out --size", "");

    time_t moment = 1709210096;
    struct tm date = *gmtime(&moment);
    char text[64];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %a %j", &date);
    printf("%s %s", text, asctime(&date));
    date.tm_mon += 14;
    date.tm_mday = 0;
    printf("%ld", (long)mktime(&date));
    printf(" %d %d %d\n", date.tm_year, date.tm_mon, date.tm_mday);
}
