/* Says why a problem has no answer of its own: what was tuned instead, and what keeps that from serving. */
#include "answers/question.h"
#include "core/alignment.h"

#include <stdio.h>
#include <string.h>

#define MOST_FAMILIES 64
#define MOST_MENTIONED 3

struct sighting {
    const cJSON *family;
    struct hone_neighbour nearest;
};

static struct hone_pairs spell_value(const cJSON *value)
{
    struct hone_pairs spelled = { "the default" };
    if (cJSON_IsString(value))
        snprintf(spelled.text, sizeof spelled.text, "%s", cJSON_GetStringValue(value));
    else if (value && !cJSON_PrintPreallocated((cJSON *)value, spelled.text, 80, false))
        snprintf(spelled.text, sizeof spelled.text, "a long list");
    return spelled;
}

static void add_difference(char *text, size_t size, const char *name, const cJSON *tuned, const cJSON *asked)
{
    if (cJSON_Compare(tuned, asked, true))
        return;
    hone_append(text, size, "%s", text[0] ? ", " : "");
    if (strcmp(name, HONE_UNALIGNED) == 0)
        hone_append(text, size, "with %s unaligned (here %s)", tuned ? spell_value(tuned).text : "no buffer",
                    asked ? spell_value(asked).text : "none");
    else
        hone_append(text, size, "with %s as %s (here %s)", name, spell_value(tuned).text, spell_value(asked).text);
}

static struct hone_pairs differences(const struct hone_question *question, const cJSON *family)
{
    static const char *const sections[] = { "tensors", "attributes" };
    struct hone_pairs list = { "" };
    const cJSON *item;
    if ((int64_t)hone_json_number(family, "model", 0) != question->site.model)
        hone_append(list.text, sizeof list.text, "on another device, %s", hone_json_text(family, "device", ""));
    for (size_t i = 0; i < HONE_COUNT(sections); i++) {
        const cJSON *tuned = hone_json_get(family, sections[i]), *asked = hone_json_get(question->answer, sections[i]);
        cJSON_ArrayForEach (item, tuned)
            add_difference(list.text, sizeof list.text, item->string, item, hone_json_get(asked, item->string));
        cJSON_ArrayForEach (item, asked)
            if (!hone_json_get(tuned, item->string))
                add_difference(list.text, sizeof list.text, item->string, NULL, item);
    }
    return list;
}

static void explain_distance(struct hone_question *question, const struct hone_neighbour *nearest)
{
    const struct hone_operation *signature = question->problem.signature;
    struct hone_pairs shape = hone_question_spell(question, nearest->shape);
    for (size_t i = 0; i < signature->shape_count; i++) {
        double ratio = (double)nearest->shape[i] / (double)question->problem.shape[i];
        if (ratio >= HONE_TOO_MUCH_LARGER)
            hone_question_explain(
                question,
                "the nearest tuned shape, %s, is too far: its %s is %.4g times larger, and must be under %d times",
                shape.text, signature->shape[i], ratio, HONE_TOO_MUCH_LARGER);
        else if (1 / ratio > HONE_MOST_SMALLER)
            hone_question_explain(
                question,
                "the nearest tuned shape, %s, is too far: its %s is %.4g times smaller, and may be %d times at most",
                shape.text, signature->shape[i], 1 / ratio, HONE_MOST_SMALLER);
    }
}

/* Each family's nearest shape at any distance, the nearest first. */
static enum hone_status survey(const struct hone_question *question, const cJSON *families, struct sighting *sightings,
                               size_t *count, struct hone_error *err)
{
    struct hone_shape_range anywhere = { 0 };
    const cJSON *family;
    for (size_t i = 0; i < HONE_MAX_DIMS; i++) {
        anywhere.least[i] = 1;
        anywhere.most[i] = INT64_MAX;
    }
    cJSON_ArrayForEach (family, families) {
        struct hone_neighbours found = { 0 };
        HONE_TRY(hone_store_nearest(question->pool->store, (int64_t)hone_json_number(family, "family", 0),
                                    &question->problem, &anywhere, &found, err));
        if (found.count == 0)
            continue;
        size_t at = (*count)++;
        for (; at > 0 && sightings[at - 1].nearest.distance > found.items[0].distance; at--)
            sightings[at] = sightings[at - 1];
        sightings[at] = (struct sighting){ family, found.items[0] };
    }
    return HONE_OK;
}

/* Other families are worth a word only while they come nearer than the problem's own. */
static void report(struct hone_question *question, const struct sighting *sightings, size_t count)
{
    if (count == 0)
        hone_question_explain(question, "nothing of %s has been tuned", question->problem.signature->op);
    else if (!hone_json_get(question->answer, "message"))
        hone_question_explain(question, "this problem has not been tuned for this device");
    for (size_t i = 0; i < count; i++) {
        const struct hone_neighbour *nearest = &sightings[i].nearest;
        struct hone_pairs unlike = differences(question, sightings[i].family);
        if (!unlike.text[0]) {
            explain_distance(question, nearest);
            return;
        }
        if (i < MOST_MENTIONED)
            hone_question_explain(
                question, "%s was tuned %s",
                nearest->distance > 0 ? hone_question_spell(question, nearest->shape).text : "this shape", unlike.text);
    }
}

enum hone_status hone_question_explain_miss(struct hone_question *question, struct hone_error *err)
{
    struct sighting sightings[MOST_FAMILIES];
    size_t count = 0;
    cJSON *families =
        hone_store_families(question->pool->store, &question->problem, question->site.model, MOST_FAMILIES, err);
    enum hone_status status = families ? survey(question, families, sightings, &count, err) : hone_failure(err);
    if (status == HONE_OK)
        report(question, sightings, count);
    cJSON_Delete(families);
    return status;
}
