#ifndef SHOAL_EXPORT_H
#define SHOAL_EXPORT_H

/* Marks what the shared library exports; everything else is hidden. */
#define SHOAL_API __attribute__((visibility("default")))

#endif
