/* SPDX-License-Identifier: BSD-3-Clause */
/* The findings of sycl-gres check, to which each of its parts adds. */
#include <stdarg.h>
#include <string.h>

#include "cli/check.h"

static struct json_object *add_finding(struct check_report *report, enum severity severity,
                                       const char *remedy, const char *problem)
{
    struct json_object *finding = json_put_object(report->findings, NULL);

    json_put_text(finding, "severity", severity == SEVERITY_FAULT ? "fault" : "setup");
    json_put_text(finding, "problem", problem);
    json_put_text(finding, "remedy", remedy);
    return finding;
}

void check_report_add(struct check_report *report, enum severity severity, const char *remedy,
                      const char *format, ...)
{
    sycldev_error problem;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem.text, sizeof(problem.text), format, arguments);
    va_end(arguments);
    text_make_printable(problem.text);
    (void)add_finding(report, severity, remedy, problem.text);
    if (severity == SEVERITY_FAULT && report->first_fault.text[0] == '\0')
        report->first_fault = problem;
}

void check_report_add_unit(struct check_report *report, size_t index, const char *remedy,
                           const char *problem)
{
    json_put_number(add_finding(report, SEVERITY_FAULT, remedy, problem), "index", (int64_t)index);
    card_faults_add(&report->card_faults, index, report->units->units[index].pci, problem);
}

void check_report_add_card(struct check_report *report, const char *pci, const char *remedy,
                           const char *problem)
{
    for (size_t index = 0; report->units != NULL && index < report->units->unit_count; index++) {
        if (strcmp(report->units->units[index].pci, pci) == 0) {
            check_report_add_unit(report, index, remedy, problem);
            return;
        }
    }
    (void)add_finding(report, SEVERITY_FAULT, remedy, problem);
}

bool check_report_has_card(const struct check_report *report, const char *pci)
{
    for (size_t i = 0; i < report->card_faults.count; i++)
        if (strcmp(report->card_faults.drains[i].pci, pci) == 0)
            return true;
    return false;
}
