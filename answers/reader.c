#include "answers/reader.h"

#include "answers/listing.h"

static enum hone_status find_device(void *store, const char *id, struct hone_device_info *device,
                                    struct hone_error *err)
{
    cJSON *row = hone_store_listing(store, err);
    if (!row)
        return hone_failure(err);
    enum hone_status status =
        cJSON_IsNull(row) ? hone_fail(err, HONE_DEVICE, "no devices have been listed yet; run `hone devices` once")
                          : hone_listing_find(hone_json_get(row, "listing"), id, device, err);
    cJSON_Delete(row);
    return status;
}

enum hone_status hone_reader_open(struct hone_catalog *catalog, const char *path, struct hone_error *err)
{
    struct hone_store *store = hone_store_open_read_only(path, err);
    *catalog = (struct hone_catalog){ store, store ? find_device : NULL, store };
    return store ? HONE_OK : hone_failure(err);
}

void hone_reader_close(struct hone_catalog *catalog)
{
    hone_store_close(catalog->store);
    *catalog = (struct hone_catalog){ 0 };
}
