#define GREETING "Days: "
