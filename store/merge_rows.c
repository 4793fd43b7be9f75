/* Merges one table with two statements, which are composed from its columns and foreign keys in our own schema. Each
 * scans the copy's rows in order and looks them up by an index, so the size of our store hardly matters. */
#include "store/merge.h"

struct layout {
    const char *columns;  /* but for `id` */
    const char *incoming; /* the same of the row s, with references made ours */
    const char *new_values, *excluded;
    const char *same_key; /* of the rows n and o */
    bool has_id, is_parent;
};

static cJSON *describe(struct connection *writer, const struct merged_table *table, struct hone_error *err)
{
    return hone_sql_row(
        writer, err,
        "WITH c AS (SELECT i.name, printf('\"%w\"', i.name) AS quoted, f.\"table\" AS parent"
        "  FROM pragma_table_info(?1, 'main') i LEFT JOIN pragma_foreign_key_list(?1, 'main') f ON f.\"from\" = i.name)"
        " SELECT group_concat(quoted) AS columns, group_concat('n.' || quoted) AS new_values,"
        "  group_concat('excluded.' || quoted) AS excluded,"
        "  group_concat(iif(parent IS NULL, quoted,"
        "   printf('(SELECT here FROM scratch.%s_ids WHERE there = s.%s) AS %s', parent, quoted, quoted))) AS incoming,"
        "  group_concat(iif(instr(', ' || ?2 || ',', ' ' || name || ','), printf('o.%s = n.%s', quoted, quoted), NULL),"
        "   ' AND ') AS same_key,"
        "  EXISTS (SELECT 1 FROM c WHERE name = 'id') AS \"has_id:bool\","
        "  EXISTS (SELECT 1 FROM main.sqlite_schema t, pragma_foreign_key_list(t.name, 'main') f"
        "   WHERE f.\"table\" = ?1) AS \"is_parent:bool\""
        " FROM c WHERE name != 'id'",
        "tt", table->name, table->key);
}

/* A row that replaces another takes its id, and so meets the conflict clause. */
static enum hone_status add_rows(struct connection *writer, const struct merged_table *table,
                                 const struct layout *layout, struct hone_error *err)
{
    bool id = layout->has_id;
    return hone_sql_compose(writer, err,
                            "INSERT INTO main.%s (%s%s) SELECT %s%s FROM (SELECT %s%s FROM there.%s s) n"
                            " LEFT JOIN main.%s o ON %s WHERE (%s) IS NULL OR (%s) %s"
                            " ON CONFLICT DO UPDATE SET (%s) = (%s)",
                            table->name, id ? "id, " : "", layout->columns, id ? "o.id, " : "", layout->new_values,
                            id ? "id, " : "", layout->incoming, table->name, table->name, layout->same_key,
                            id ? "o.id" : layout->same_key, table->better ? table->better : "0",
                            id ? "ORDER BY n.id" : "", layout->columns, layout->excluded);
}

static enum hone_status map_ids(struct connection *writer, const struct merged_table *table,
                                const struct layout *layout, struct hone_error *err)
{
    return hone_sql_compose(writer, err,
                            "CREATE TABLE scratch.%s_ids (there INTEGER PRIMARY KEY, here INTEGER);"
                            "INSERT INTO scratch.%s_ids SELECT n.id, o.id FROM (SELECT id, %s FROM there.%s s) n"
                            " CROSS JOIN main.%s o ON %s",
                            table->name, table->name, layout->incoming, table->name, table->name, layout->same_key);
}

enum hone_status hone_merge_rows(struct connection *writer, const struct merged_table *table, int64_t *changed,
                                 struct hone_error *err)
{
    cJSON *row = describe(writer, table, err);
    if (!row)
        return hone_failure(err);
    struct layout layout = { .columns = hone_json_text(row, "columns", ""),
                             .incoming = hone_json_text(row, "incoming", ""),
                             .new_values = hone_json_text(row, "new_values", ""),
                             .excluded = hone_json_text(row, "excluded", ""),
                             .same_key = hone_json_text(row, "same_key", ""),
                             .has_id = hone_json_flag(row, "has_id"),
                             .is_parent = hone_json_flag(row, "is_parent") };
    enum hone_status status = add_rows(writer, table, &layout, err);
    *changed = sqlite3_changes64(writer->db);
    if (status == HONE_OK && layout.is_parent)
        status = map_ids(writer, table, &layout, err);
    cJSON_Delete(row);
    return status;
}
