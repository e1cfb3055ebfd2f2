/* version.h: the one place that states the product's version. */
#pragma once

#define TSP_VERSION "0.1.0"

/* The version of Perfetto's RPC protocol that we speak. */
#define TSP_RPC_API_VERSION 14

/* Existing clients recognise a trace processor by the word "Perfetto" in this text. */
#define TSP_VERSION_TEXT "Perfetto v58.2 compatible (Tracespool " TSP_VERSION ")"
