-- SPDX-License-Identifier: BSD-3-Clause
-- What a site would write instead of job_submit/sycl. Lua sees no nodes, so the table is kept by
-- hand, and the script knows nothing of partitions or of what is free.
local models = {
    { type = "max1550", units = 7000, most = 6, has = { gpu = true, fp64 = true } },
    { type = "max1100", units = 3000, most = 4, has = { gpu = true, fp64 = true } },
    { type = "flex170", units = 3500, most = 4, has = { gpu = true } },
    { type = "a770", units = 5000, most = 4, has = { gpu = true } },
    { type = "b580", units = 2000, most = 2, has = { gpu = true, fp64 = true } },
    { type = "b60", units = 3500, most = 4, has = { gpu = true, fp64 = true } },
    { type = "h200", units = 2000, most = 4, has = { gpu = true, fp64 = true } },
    { type = "mi250x", units = 4000, most = 8, has = { gpu = true, fp64 = true } },
}

local function meets(model, request)
    for word in request:gmatch("[^+]+") do
        if not model.has[word] then
            return false
        end
    end
    return true
end

function slurm_job_submit(job, partitions, uid)
    local prefix, request, count = (job.tres_per_node or ""):match("^(.*sycl:)([^:]+):(%d+)$")
    if not request then
        return slurm.SUCCESS
    end
    local best
    for _, model in ipairs(models) do
        if meets(model, request) and model.most >= tonumber(count) and
            (not best or model.units > best.units) then
            best = model
        end
    end
    if not best then
        slurm.log_user("no device meets %s", request)
        return slurm.ERROR
    end
    job.tres_per_node = prefix .. best.type .. ":" .. count
    job.admin_comment = request
    return slurm.SUCCESS
end

function slurm_job_modify(update, job, partitions, uid)
    return slurm.SUCCESS
end
