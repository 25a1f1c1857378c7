/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * sim-load: a program with a known load on a simulated card, and that card's kernel driver in one.
 * README.md has its words. It changes its load only just after it has been read, and prints what
 * the counters have counted, so a slow machine changes the truth and the figures alike.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000.0
#define XE_HERTZ 19200000.0

static struct {
    double busy, watts, seconds, idle, tile;
    uint64_t memory;
    bool forks, wraps, from_thread;
    const char *until;
} load = {.seconds = 1};

static char address[32], driver[16];
static char own_file[PATH_MAX]; /* the one whose reads are counted */
static int render_node = -1, watch = -1;
static pid_t child, opener;
static double busy, joules, clock_offset;   /* busy is in nanoseconds of one tile */
static double work_times[2] = {1e18, 1e18}; /* in NVML's microseconds */
static uint64_t memory;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_BOOTTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / SECOND;
}

/* The result lasts for the next few calls. */
__attribute__((format(printf, 1, 2))) static const char *text(const char *format, ...)
{
    static char buffers[8][2048];
    static unsigned next;
    char *buffer = buffers[next++ % 8];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(buffer, sizeof(buffers[0]), format, arguments);
    va_end(arguments);
    return buffer;
}

static void put(const char *path, const char *content)
{
    const char *draft = text("%s.%d.new", path, getpid());
    FILE *file = fopen(draft, "we");

    if (file == NULL || fprintf(file, "%s\n", content) < 0 || fclose(file) != 0 ||
        rename(draft, path) < 0)
        err(EXIT_FAILURE, "%s", path);
}

static const char *get(const char *path)
{
    char line[1024] = "";
    FILE *file = fopen(path, "re");

    if (file == NULL || fgets(line, sizeof(line), file) == NULL)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    return text("%.*s", (int)strcspn(line, "\n"), line);
}

static bool is(const char *name)
{
    return strcmp(driver, name) == 0;
}

/* As drm_fdinfo_print_size. */
static const char *size(uint64_t bytes)
{
    if (bytes != 0 && bytes % (1 << 20) == 0)
        return text("%" PRIu64 " MiB", bytes >> 20);
    if (bytes != 0 && bytes % (1 << 10) == 0)
        return text("%" PRIu64 " KiB", bytes >> 10);
    return text("%" PRIu64, bytes);
}

static const char *fdinfo(void)
{
    const char *head = text("pos:\t0\nflags:\t0100002\ndrm-driver:\t%s\ndrm-client-id:\t%d\n"
                            "drm-pdev:\t%s\n",
                            driver, getpid(), address);
    const double clock = now() * XE_HERTZ + clock_offset;

    if (is("i915"))
        return text("%sdrm-total-system0:\t312 KiB\ndrm-total-local0:\t%s\n"
                    "drm-total-stolen-local0:\t8 MiB\ndrm-engine-render:\t0 ns\n"
                    "drm-engine-copy:\t%.0f ns\ndrm-engine-compute:\t%.0f ns\n"
                    "drm-engine-capacity-compute:\t4",
                    head, size(memory), busy / 8, busy);
    if (is("xe"))
        return text("%sdrm-total-gtt:\t192 KiB\ndrm-total-vram0:\t%s\ndrm-resident-vram0:\t4 KiB\n"
                    "drm-cycles-rcs:\t0\ndrm-total-cycles-rcs:\t%.0f\ndrm-cycles-ccs:\t%.0f\n"
                    "drm-total-cycles-ccs:\t%.0f\ndrm-engine-capacity-ccs:\t4",
                    head, size(memory), clock, busy / SECOND * XE_HERTZ, clock);
    return text("%spasid:\t32771\ndrm-total-vram:\t%s\ndrm-memory-vram:\t%" PRIu64
                " KiB\ndrm-memory-gtt: \t2048 KiB",
                head, size(memory), memory >> 10);
}

static void write_client(void)
{
    if (is("nvidia")) {
        put(own_file, text("%d %" PRIu64 " %.0f %.0f %.0f", getpid(), memory, load.busy,
                           work_times[0], work_times[1]));
    } else if (is("prelim")) {
        put(text("drm/card0/clients/%d/busy/4", getpid()), text("%.0f", busy));
        put(own_file, text("%" PRIu64, memory));
    } else {
        put(own_file, fdinfo());
        if (child != 0)
            put(text("/run/sim-fdinfo/%d.%d", child, render_node), fdinfo());
    }
}

static const char *energy_file(void)
{
    if (is("nvidia"))
        return "nvml/energy";
    return is("xe") ? "hwmon/hwmon0/energy2_input" : "hwmon/hwmon0/energy1_input";
}

static void add_to_file(const char *path, double amount)
{
    const int lock = open(".", O_RDONLY | O_CLOEXEC);

    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        err(EXIT_FAILURE, "cannot lock %s", address);
    if (access(path, F_OK) == 0)
        put(path, text("%.0f", strtod(get(path), NULL) + amount));
    close(lock);
}

static void work_for(double seconds)
{
    busy += seconds * SECOND * load.busy / 100;
    joules += seconds * load.watts;
    add_to_file(energy_file(), seconds * load.watts * 1e6);
    add_to_file(text("hwmon/hwmon%d/energy1_input", (int)load.tile + 1),
                seconds * load.watts * 1e6);
}

/* amdgpu has only the present figures of the whole card, and NVML has samples. */
static void set_working(double sign)
{
    struct timespec time;

    clock_gettime(CLOCK_REALTIME, &time);
    work_times[sign > 0 ? 0 : 1] = (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
    add_to_file("gpu_busy_percent", sign * load.busy);
    add_to_file("hwmon/hwmon0/power1_average", sign * load.watts * 1e6);
}

/* Returns whether own_file was read within a short wait. */
static bool was_read(void)
{
    _Alignas(struct inotify_event) char events[4096];
    bool found = false;

    if (poll(&(struct pollfd){.fd = watch, .events = POLLIN}, 1, 20) <= 0)
        return false;
    const ssize_t length = read(watch, events, sizeof(events));

    for (ssize_t offset = 0; offset < length;) {
        const struct inotify_event *event = (const void *)(events + offset);

        if (event->len > 0 && strcmp(event->name, basename(own_file)) == 0)
            found = true;
        offset += (ssize_t)(sizeof(*event) + event->len);
    }
    return found;
}

/* Goes on for that long, and until a read, at least the given number. */
static void run_phase(bool works, double seconds, unsigned reads)
{
    const double start = now();
    double last = start;

    for (bool is_over = false; !is_over;) {
        write_client();
        const bool is_read = was_read();
        const double time = now();

        if (works)
            work_for(time - last);
        last = time;
        if (is_read && reads > 0)
            reads--;
        is_over = is_read && reads == 0 && time >= start + seconds;
        if (works && load.until != NULL)
            is_over = access(load.until, F_OK) == 0;
        else if (time > start + seconds + 60)
            errx(EXIT_FAILURE, "nothing reads %s", own_file);
    }
}

static void *stay(void *started)
{
    opener = gettid();
    pthread_barrier_wait(started);
    pause();
    return NULL;
}

static void open_client(void)
{
    const char *client = text("drm/card0/clients/%d", getpid());
    pthread_barrier_t started;
    pthread_t thread;

    opener = getpid();
    if (load.from_thread) {
        pthread_barrier_init(&started, NULL, 2);
        pthread_create(&thread, NULL, stay, &started);
        pthread_barrier_wait(&started);
    }
    /* The file comes first, since a real descriptor is never without it. */
    render_node = 100;
    if (is("nvidia")) {
        snprintf(own_file, sizeof(own_file), "nvml/%d", getpid());
    } else if (is("prelim")) {
        mkdir(client, 0755);
        mkdir(text("%s/busy", client), 0755);
        mkdir(text("%s/total_device_memory_buffer_objects", client), 0755);
        snprintf(own_file, sizeof(own_file), "%s/total_device_memory_buffer_objects/created_bytes",
                 client);
    } else {
        snprintf(own_file, sizeof(own_file), "/run/sim-fdinfo/%d.%d", getpid(), render_node);
    }
    watch = inotify_init1(IN_CLOEXEC);
    if (inotify_add_watch(watch, text("%.*s", (int)(basename(own_file) - own_file), own_file),
                          IN_CLOSE_NOWRITE) < 0)
        err(EXIT_FAILURE, "%s", own_file);
    write_client();
    if (is("prelim"))
        put(text("drm/card0/clients/%d/pid", getpid()), text("%d", opener));
    if (is("nvidia"))
        return;

    const int fd = open(text("/dev/dri/by-path/pci-%s-render", address), O_RDWR | O_CLOEXEC);

    if (fd < 0 || dup2(fd, render_node) < 0)
        err(EXIT_FAILURE, "cannot open %s", address);
    close(fd);
}

static void read_words(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        const char *value = strchr(words[i], '=') != NULL ? strchr(words[i], '=') + 1 : "";
        const struct {
            const char *key;
            double *number;
        } numbers[] = {{"busy=", &load.busy},
                       {"watts=", &load.watts},
                       {"seconds=", &load.seconds},
                       {"idle=", &load.idle},
                       {"tile=", &load.tile}};

        for (size_t key = 0; key < sizeof(numbers) / sizeof(numbers[0]); key++)
            if (strstr(words[i], numbers[key].key) == words[i])
                *numbers[key].number = strtod(value, NULL);
        if (strstr(words[i], "memory=") == words[i])
            load.memory = strtoull(value, NULL, 10);
        if (strstr(words[i], "until=") == words[i])
            load.until = value;
        if (strstr(words[i], "pci=") == words[i])
            snprintf(address, sizeof(address), "%s", value);
        load.forks |= strcmp(words[i], "fork") == 0;
        load.wraps |= strcmp(words[i], "wrap") == 0;
        load.from_thread |= strcmp(words[i], "thread") == 0;
    }
}

static void find_card(void)
{
    glob_t links = {0};

    if (address[0] == '\0' && glob("/dev/dri/by-path/pci-*-render", 0, NULL, &links) == 0)
        snprintf(address, sizeof(address), "%.12s", basename(links.gl_pathv[0]) + strlen("pci-"));
    globfree(&links);
    if (chdir(text("/sys/bus/pci/devices/%s", address)) < 0)
        err(EXIT_FAILURE, "no card %s", address);
    snprintf(driver, sizeof(driver), "%s", get("sim-driver"));
}

static double task_start(void)
{
    const char *task = getenv("SLURM_TASK_PID");
    const char *field = strrchr(get(text("/proc/%s/stat", task != NULL ? task : "self")), ')');

    for (int number = 2; number < 22 && field != NULL; number++)
        field = strchr(field + 1, ' ');
    return field != NULL ? strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK) : 0;
}

int main(int argc, char **argv)
{
    const double start = task_start();

    read_words(argc, argv);
    find_card();
    memory = load.memory / 4;
    clock_offset = 1e10;
    open_client();
    run_phase(false, 0, 2);
    if (load.forks && (child = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }
    if (load.wraps) {
        clock_offset = -now() * XE_HERTZ;
        if (access(energy_file(), F_OK) == 0)
            put(energy_file(), "0");
        run_phase(false, 0, 2);
    }
    memory = load.memory;
    set_working(1);
    run_phase(true, load.seconds, 2);
    set_working(-1);
    memory = load.memory / 4;
    if (load.until == NULL)
        run_phase(false, load.idle, 4);
    if (is("prelim"))
        unlink(text("drm/card0/clients/%d/pid", getpid()));
    unlink(own_file);
    printf("%.0f %.0f %.0f\n", busy / 1e6, (now() - start) * 1000, joules);
    return EXIT_SUCCESS;
}
