/* From seconds to dates and back. */
#include <stdbool.h>
#include <stdint.h>

struct date {
    uint16_t year;
    uint8_t month, day, hour, minute, second, weekday;
};

static const uint8_t lengths[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

bool is_leap(uint16_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

uint8_t days_in(uint16_t year, uint8_t month) {
    return lengths[month - 1] + (month == 2 && is_leap(year));
}

struct date to_date(uint32_t seconds) {
    struct date date = {1970, 1, 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, 0};
    uint16_t days = seconds / 86400;
    date.weekday = (days + 4) % 7;
    for (uint8_t length; days >= (length = days_in(date.year, date.month)); days -= length)
        if (++date.month > 12)
            date.month = 1, date.year++;
    date.day += days;
    return date;
}

uint32_t to_seconds(const struct date *date) {
    uint16_t days = date->day - 1;
    for (uint16_t year = 1970; year < date->year; year++)
        days += 365 + is_leap(year);
    for (uint8_t month = 1; month < date->month; month++)
        days += days_in(date->year, month);
    return ((days * 24ul + date->hour) * 60 + date->minute) * 60 + date->second;
}

volatile uint32_t moment = 1234567890;

int main(void) {
    struct date date = to_date(moment);
    return date.year != 2009 || date.month != 2 || date.day != 13 || date.weekday != 5 ||
           to_seconds(&date) != moment;
}
