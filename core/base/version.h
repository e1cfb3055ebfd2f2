/* version.h: the product's version, which is stated in the file VERSION. */
#pragma once

/* The version of Perfetto's RPC protocol that we speak. */
#define TSP_RPC_API_VERSION 14

extern const char tsp_version[];

/* Existing clients recognise a trace processor by the word "Perfetto" in this text. */
extern const char tsp_version_text[];
