"""IGISCA: a filter's pool, then a sine-cosine search of its subsets (文武, 万玉辉 and 文志云)."""
